"""What a trained agent keeps in its stack on a T-maze, step by step."""

from pathlib import Path

import pandas as pd

from rrm.computations.base import Computation, Outputs
from rrm.pictures.episode import play
from rrm.records.run import read_run

STEPS = 24


class StackContents(Computation):
    def compute(self) -> Outputs:
        """A row for each step, and a column for each slot, the oldest first."""
        episode = play(read_run(Path(self.subject["run"])), 0, STEPS, greedy=True)
        return {"looks": pd.DataFrame(episode.steps.obs.argmax(-1))}
