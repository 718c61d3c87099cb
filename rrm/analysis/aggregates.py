"""Scores are aggregated across tasks, with a stratified bootstrap (Agarwal et al., 2021).

A method's scores are a list with an array of seeds for each task. Each is resampled on its own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from rrm.analysis.statistics import over_tasks, variance_of_mean

RESAMPLES = 2000
SEED = 0
Scores = list[np.ndarray]


@dataclass(frozen=True)
class Band:
    value: np.ndarray
    low: np.ndarray  # of the 95% percentile interval; NaN where a task has one seed
    high: np.ndarray


def _bootstrap(statistic: Callable[[Scores], np.ndarray], scores: Scores) -> Band:
    """Return `statistic` with its interval. It finds the seeds on the last axis."""
    value = np.asarray(statistic(scores))
    if min(map(len, scores)) < 2:
        return Band(value, value * np.nan, value * np.nan)
    found = stats.bootstrap(
        scores,
        lambda *resampled, axis: statistic(list(resampled)),
        n_resamples=RESAMPLES,
        method="percentile",
        rng=np.random.default_rng(SEED),
    )
    return Band(value, *map(np.asarray, found.confidence_interval))


def mean_over_tasks(scores: Scores) -> Band:
    """Return the mean of the tasks' means.

    The interval is Welch and Satterthwaite's, since a bootstrap of few seeds is too narrow.
    """
    value = np.mean([task.mean() for task in scores])
    seeds = np.array([len(task) for task in scores])
    if seeds.min() < 2:
        return Band(value, value * np.nan, value * np.nan)
    found = over_tasks([task.mean() for task in scores], map(variance_of_mean, scores), 0.05)
    return Band(value, np.asarray(found.low), np.asarray(found.high))


def interquartile_mean(scores: Scores) -> Band:
    """Return the mean of the middle half of the runs, with every task weighing the same.

    A run weighs 1 / (tasks × its task's seeds). One that straddles a quartile counts in part.
    """
    weights = np.concatenate([np.full(len(task), 1 / len(task)) for task in scores]) / len(scores)

    def statistic(tasks: Scores) -> np.ndarray:
        runs = np.concatenate(tasks, -1)
        order = np.argsort(runs, -1)
        upper = weights[order].cumsum(-1)
        lower = upper - weights[order]
        shares = upper.clip(0.25, 0.75) - lower.clip(0.25, 0.75)
        return 2 * np.sum(shares * np.take_along_axis(runs, order, -1), -1)

    return _bootstrap(statistic, scores)


def probability_of_improvement(first: Scores, second: Scores) -> Band:
    """Return the chance that a run of `first` beats one of `second` on a random task.

    A tie counts half.
    """

    def statistic(both: Scores) -> np.ndarray:
        pairs = zip(both[: len(first)], both[len(first) :], strict=True)
        signs = [np.sign(x[..., :, None] - y[..., None, :]).mean((-2, -1)) for x, y in pairs]
        return (np.mean(signs, 0) + 1) / 2

    return _bootstrap(statistic, first + second)
