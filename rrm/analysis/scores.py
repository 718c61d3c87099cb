"""One table holds the scores of every run, and the rest of the analysis reads it."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from rrm.analysis.curves import binned
from rrm.analysis.measures import MEASURES, bounds_of, measures_of, metric_of
from rrm.analysis.results import Condition, Results

LABELS = ["condition", "group", "panel", "task", "rung", "agent", "method", "varied"]
SCORE_COLUMNS = ["area", *(f"normalised_{measure}" for measure in MEASURES)]
# A table lasts as long as its results, and is not pickled with them.
_tables: WeakKeyDictionary[Results, pd.DataFrame] = WeakKeyDictionary()


def _build(results: Results) -> pd.DataFrame:
    rows = []
    for position, condition in enumerate(results.conditions):
        if not condition.runs:
            continue
        bounds = bounds_of(results, condition)
        labels = {
            "condition": position,
            "group": condition.group,
            "panel": condition.panel,
            "task": condition.task,
            "rung": condition.rung,
            "agent": condition.agent,
            "method": condition.method,
            "varied": condition.varied,
        }
        for run in condition.runs:
            identity = {"seed": run.config.seed, "hash": run.hash}
            rows.append(labels | identity | measures_of(run, bounds))
    table = pd.DataFrame(rows, columns=[*LABELS, "seed", "hash", *SCORE_COLUMNS])
    return table.astype(dict.fromkeys(SCORE_COLUMNS, float))


def score_table(results: Results) -> pd.DataFrame:
    """Return a row for each run of each condition, with its labels, seed, hash and scores.

    `condition` is a position in `results.conditions`. A score that a run lacks is NaN. The table is
    built on first use and then shared, so change neither it nor `results` afterwards.
    """
    if results not in _tables:
        _tables[results] = _build(results)
    return _tables[results]


def by_seed(results: Results, condition: Condition, column: str) -> pd.Series:
    table = score_table(results)
    position = [other is condition for other in results.conditions].index(True)
    rows = table["condition"].to_numpy() == position
    return pd.Series(table[column].to_numpy()[rows], table["seed"].to_numpy()[rows])


def _with_every_rung(results: Results, conditions: list[Condition], measure: str) -> pd.DataFrame:
    rungs = [by_seed(results, condition, f"normalised_{measure}") for condition in conditions]
    return pd.DataFrame(rungs, dtype=float).T.dropna().sort_index()


def by_rung(results: Results, conditions: list[Condition], measure: str) -> np.ndarray:
    """Return the normalised scores, [seeds, rungs], on which one method is judged.

    They end before the first seed that lacks a rung, so that no later seed takes its place.
    """
    scores = _with_every_rung(results, conditions, measure)
    return scores[scores.index == np.arange(len(scores))].to_numpy()


def normalised(results: Results, conditions: list[Condition], measure: str) -> np.ndarray:
    """Return the mean over the rungs of each seed that has them all."""
    return _with_every_rung(results, conditions, measure).to_numpy().mean(1)


def raw_areas(results: Results, condition: Condition, metric: str) -> np.ndarray:
    """Return the mean of `metric` over training, for each run that has one."""
    if metric == metric_of(condition.config):
        areas = by_seed(results, condition, "area").to_numpy()
    else:  # the table has only the metric by which the runs are scored
        areas = np.array([binned(run, metric).mean() for run in condition.runs])
    return areas[np.isfinite(areas)]
