"""Where and when a trained bonus is high, along its own agent's episodes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rrm.pictures.episode import play_copies
from rrm.records.run import read_run

COPIES, LENGTH = 64, 1024


def tabulate(
    bonus: np.ndarray, hidden: np.ndarray, starts: np.ndarray, places: np.ndarray | None
) -> dict[str, pd.DataFrame]:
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
    tables = {
        "steps": by_step.reset_index(),
        "summary": pd.DataFrame([{"states": len(by_state), "rank_correlation": agreement}]),
    }
    if places is not None:
        y, x = np.nonzero(places >= 0)
        tables["places"] = by_state.reindex(places[y, x]).assign(x=x, y=y)
    return tables


def compute(options: dict[str, Any]) -> dict[str, Any]:
    played = play_copies(read_run(Path(options["run"])), COPIES, 0, LENGTH, greedy=False)
    assert played.bonus is not None
    task = played.task
    while hasattr(task, "inner"):
        task = task.inner
    starts = np.asarray(played.steps.start)
    return tabulate(played.bonus, played.hidden, starts, getattr(task, "places", None))
