"""Puts the curves of several seeds on one coarser grid."""

import numpy as np
import pandas as pd

from rrm.records.run import Run

BINS = 25
PER_EPISODE = ("return", "discounted_return", "episode_length", "episode_coverage")
CUMULATIVE = ("coverage", "distinct_stacks")


def binned(run: Run, metric: str) -> pd.Series:
    """`metric` in equal stretches of the planned steps, indexed by each stretch's end.

    Episodes count equally. A stretch without any, or after a divergence, repeats the last value,
    so that no run drops out of a mean unseen.
    """
    config = run.config
    iteration = config.agent["num_envs"] * config.agent["rollout"]
    iterations = -(-config.steps // iteration)
    bins = min(BINS, iterations)
    edges = np.arange(1, bins + 1) * iterations // bins * iteration
    curve = pd.DataFrame(run.curve())
    if metric not in curve:
        return pd.Series(np.nan, edges)
    curve = curve.dropna(subset=metric)
    stretch = np.searchsorted(edges, curve["step"])
    if metric in PER_EPISODE and not run.diverged:
        # Until the longest episode could have ended, only short ones have, and they are no fair
        # sample. So the first stretch lasts that long, within reason.
        longest = config.env.get("max_steps", 0) / config.env["repeat"] * config.agent["num_envs"]
        stretch = np.maximum(stretch, min(int(np.searchsorted(edges, longest)), bins // 4))
    if metric in CUMULATIVE:
        values = curve[metric].groupby(stretch).last()
    else:
        weights = curve["episodes"] if metric in PER_EPISODE else pd.Series(1.0, curve.index)
        values = (curve[metric] * weights).groupby(stretch).sum() / weights.groupby(stretch).sum()
    return values.reindex(range(bins)).ffill().set_axis(edges)


def across_seeds(runs: list[Run], metric: str) -> pd.DataFrame:
    """A row for each run, and a column for each step."""
    return pd.DataFrame([binned(run, metric) for run in runs])


def final_score(run: Run, metric: str) -> float:
    """The mean over the last tenth. If no episode ended there, the curve's last value."""
    score = run.final.get(metric, np.nan)
    return score if np.isfinite(score) else float(binned(run, metric).iloc[-1])
