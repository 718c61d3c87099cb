"""A bonus's own metrics are summed on the device, and become the curve's `bonus/<name>` columns."""

import math

import jax.numpy as jnp

from rrm.core.types import Array, Metrics
from rrm.training.sums import means

SUM, COUNT = "logged/", "counted/"


def logged_sums(metrics: Metrics, starts: Array) -> Metrics:
    """A value that is not finite is left out, or it would count as a divergence."""
    sums = {}
    for name, value in metrics.items():
        counts = jnp.isfinite(value) & ~starts
        sums[SUM + name] = jnp.where(counts, value, 0).sum(dtype=float)
        sums[COUNT + name] = counts.sum(dtype=float)
    return sums


def means_with_logged(sums: dict[str, float]) -> dict[str, float]:
    row = means({name: x for name, x in sums.items() if not name.startswith((SUM, COUNT))})
    for name in sorted(x.removeprefix(SUM) for x in sums if x.startswith(SUM)):
        count = sums[COUNT + name]
        row[f"bonus/{name}"] = sums[SUM + name] / count if count else math.nan
    return row
