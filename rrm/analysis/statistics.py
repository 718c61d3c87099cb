"""These functions give means over seeds, with their intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats


@dataclass(frozen=True)
class Estimate:
    mean: np.ndarray
    half_width: np.ndarray  # of the 95% interval; NaN with fewer than two seeds
    count: np.ndarray


def estimate(samples: ArrayLike) -> Estimate:
    """Return the mean and Student's t interval over the first axis. NaNs are no samples."""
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


class Variance(NamedTuple):
    value: float
    freedom: int


def variance_of_mean(sample: np.ndarray) -> Variance:
    return Variance(float(np.var(sample, ddof=1)) / len(sample), len(sample) - 1)


def interval(effect: float, parts: list[Variance], alpha: float) -> Interval:
    """Return Welch's 1 − `alpha` interval, for an effect whose variance is the sum of `parts`."""
    total = sum(variance for variance, _ in parts)
    if total == 0:
        return Interval(effect, effect, effect)
    # Written out, since `ttest_ind` is 20 times as slow, and simulations call this often.
    freedom = 1 / sum((variance / total) ** 2 / own for variance, own in parts)
    half_width = float(special.stdtrit(freedom, 1 - alpha / 2) * math.sqrt(total))
    return Interval(effect, effect - half_width, effect + half_width)


def over_tasks(effects: list[float], parts: Iterable[Variance], alpha: float) -> Interval:
    """Return that interval for the mean of the tasks' effects. `parts` are those of them all."""
    weighed = [Variance(variance / len(effects) ** 2, freedom) for variance, freedom in parts]
    return interval(float(np.mean(effects)), weighed, alpha)


def difference(
    first: np.ndarray, second: np.ndarray | float, alpha: float, more: Iterable[Variance] = ()
) -> Interval:
    """Return Welch's 1 − `alpha` interval for a difference of means, or Student's against a number.

    `more` are variances of the difference that come on top of the seeds'.
    """
    samples = [first] if isinstance(second, float) else [first, second]
    if min(map(len, samples)) == 0:
        return Interval(math.nan)
    effect = float(np.mean(first) - np.mean(second))
    if min(map(len, samples)) == 1:
        return Interval(effect)
    return interval(effect, [*map(variance_of_mean, samples), *more], alpha)


def with_unseen(
    found: Interval, first: np.ndarray, second: np.ndarray | float, alpha: float
) -> Interval:
    """Widen an interval for an outcome that no run has shown yet: a failure at 0, a success at 1.

    Samples are [seeds, rungs]. An outcome that has a share of 1 − `alpha`^(1/runs) is still missed
    with chance `alpha`. How far it would move the difference is added in quadrature.
    """

    def reach(sample: np.ndarray | float) -> tuple[float, float]:
        if isinstance(sample, float):
            return 0.0, 0.0
        share = 1 - alpha ** (1 / sample.size)
        means = sample.mean(0)
        return share * max(means.max(), 0), share * max(1 - means.min(), 0)

    if math.isnan(found.low):
        return found
    falls, rises = reach(first)
    other_falls, other_rises = reach(second)
    below = math.hypot(found.value - found.low, max(falls, other_rises))
    above = math.hypot(found.high - found.value, max(rises, other_falls))
    return Interval(found.value, found.value - below, found.value + above)
