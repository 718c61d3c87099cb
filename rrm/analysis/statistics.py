"""Means over seeds, with their intervals."""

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


def growth_exponent(sizes: ArrayLike, costs: ArrayLike) -> float:
    """p in cost ∝ size^p, between the two largest sizes."""
    x, y = np.log(np.asarray(sizes, float)), np.log(np.asarray(costs, float))
    last, before = np.argsort(x)[[-1, -2]]
    return float((y[last] - y[before]) / (x[last] - x[before]))
