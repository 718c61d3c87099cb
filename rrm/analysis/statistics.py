"""Means over seeds, with their intervals."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


@dataclass(frozen=True)
class Estimate:
    mean: np.ndarray
    half_width: np.ndarray  # of the 95% interval; NaN with fewer than two seeds
    count: np.ndarray


def estimate(samples: ArrayLike) -> Estimate:
    """Student's t interval over the first axis. NaNs are no samples."""
    values = np.ma.masked_invalid(np.asarray(samples, float))
    count = np.asarray(values.count(0))
    spread = np.sqrt(np.ma.filled(((values - values.mean(0)) ** 2).sum(0), np.nan))
    freedom = np.where(count > 1, count - 1, np.nan)
    half_width = stats.t.ppf(0.975, freedom) * spread / np.sqrt(freedom * count)
    return Estimate(np.asarray(np.ma.filled(values.mean(0), np.nan)), half_width, count)


@dataclass(frozen=True)
class Interval:
    value: float
    low: float = math.nan
    high: float = math.nan


def difference(first: np.ndarray, second: np.ndarray | float, alpha: float) -> Interval:
    """Welch's 1 − `alpha` interval for a difference of means, or Student's against a number."""
    samples = [first] if isinstance(second, float) else [first, second]
    if min(map(len, samples)) == 0:
        return Interval(math.nan)
    effect = float(np.mean(first) - np.mean(second))
    if min(map(len, samples)) == 1:
        return Interval(effect)
    if not any(map(np.ptp, samples)):
        return Interval(effect, effect, effect)
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of a sample without spread
        if isinstance(second, float):
            test = stats.ttest_1samp(first - second, 0)
        else:
            test = stats.ttest_ind(first, second, equal_var=False)
    return Interval(effect, *map(float, test.confidence_interval(1 - alpha)))


def chance_of_spread(groups: list[list[float]]) -> float:
    """One-way ANOVA's p: how often equal groups would have means this far apart. NaN if unknown."""
    if len(groups) < 2 or min(map(len, groups)) < 2 or np.ptp(np.concatenate(groups)) == 0:
        return math.nan
    if not any(map(np.ptp, groups)):
        return 0.0
    return float(stats.f_oneway(*groups).pvalue)
