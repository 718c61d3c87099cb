"""Where a trained agent goes, and where and when any bonus of its is high."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from rrm.computations.base import Computation, Outputs
from rrm.config.schemas.base import Options
from rrm.pictures.episode import play_copies
from rrm.records.run import read_run

COPIES, LENGTH = 64, 1024


class BonusMapOptions(Options):
    envs: list[str] = Field(default_factory=list)
    """Tasks on which each method's first seed shows its visits, and its bonus by place and time."""
    every_rung: bool = False
    """Look at each rung, and not only the last. `rrm compare` shows the rung that it ran on."""


def tabulate(
    bonus: np.ndarray,
    hidden: np.ndarray,
    starts: np.ndarray,
    rewards: np.ndarray,
    places: np.ndarray | None,
) -> Outputs:
    """[T, B] each. `places` is a maze's grid of hidden states, with −1 for walls."""
    times = np.arange(len(starts))[:, None]
    age = times - np.maximum.accumulate(np.where(starts, times, 0))
    arrivals = pd.DataFrame(
        {"step": age[~starts], "state": hidden[~starts], "bonus": bonus[~starts]}
    )
    by_step, by_state = (
        arrivals.groupby(key)["bonus"].agg(bonus="mean", visits="size") for key in ("step", "state")
    )
    agreement = by_state["bonus"].corr(by_state["visits"], method="spearman")
    tables: Outputs = {
        "steps": by_step.reset_index(),
        "summary": pd.DataFrame([{"states": len(by_state), "rank_correlation": agreement}]),
    }
    if places is not None:
        y, x = np.nonzero(places >= 0)
        marks = {"starts": hidden[starts], "goals": hidden[rewards > 0]}
        marked = {name: np.isin(places[y, x], states).astype(int) for name, states in marks.items()}
        tables["places"] = by_state.reindex(places[y, x]).assign(x=x, y=y, **marked)
    return tables


class BonusMap(Computation):
    Options = BonusMapOptions

    def compute(self) -> Outputs:
        played = play_copies(read_run(Path(self.subject["run"])), COPIES, 0, LENGTH, greedy=False)
        task = played.task
        while hasattr(task, "inner"):
            task = task.inner
        starts = np.asarray(played.steps.start)
        bonus = np.full(starts.shape, np.nan) if played.bonus is None else played.bonus
        return tabulate(bonus, played.hidden, starts, played.rewards, getattr(task, "places", None))
