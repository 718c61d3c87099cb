"""Puts the curves of several seeds on one coarser grid."""

import numpy as np
import pandas as pd

from rrm.records.run import Run

BINS = 25
PER_EPISODE = ("return", "discounted_return", "episode_length", "episode_coverage")
CUMULATIVE = ("coverage", "distinct_stacks")


def _edges(run: Run) -> np.ndarray:
    iteration = run.config.agent["num_envs"] * run.config.agent["rollout"]
    iterations = -(-run.config.steps // iteration)
    bins = min(BINS, iterations)
    return np.arange(1, bins + 1) * iterations // bins * iteration


def _pooled(curve: pd.DataFrame, metric: str, stretch: np.ndarray) -> pd.Series:
    """`metric` over the rows of each stretch. Episodes count equally."""
    values = curve[metric]
    if metric in (*CUMULATIVE, "step"):
        return values.groupby(stretch).last()
    if metric == "episodes":
        return values.groupby(stretch).sum()
    weights = values.notna() * (curve["episodes"] if metric in PER_EPISODE else 1.0)
    return (values * weights).groupby(stretch).sum() / weights.groupby(stretch).sum()


def coarse_curve(run: Run) -> pd.DataFrame:
    """The curve with a row for each stretch, from which `binned` gives the same values."""
    curve = pd.DataFrame(run.curve())
    if curve.empty:
        return curve
    stretch = np.searchsorted(_edges(run), curve["step"])
    return pd.DataFrame({metric: _pooled(curve, metric, stretch) for metric in curve})


def binned(run: Run, metric: str) -> pd.Series:
    """`metric` in equal stretches of the planned steps, indexed by each stretch's end.

    A stretch without any episode, or after a divergence, repeats the last value, so that no run
    drops out of a mean unseen.
    """
    config, edges, curve = run.config, _edges(run), pd.DataFrame(run.curve())
    if metric not in curve:
        return pd.Series(np.nan, edges)
    stretch = np.searchsorted(edges, curve["step"])
    if metric in PER_EPISODE and not run.diverged:
        # Until the longest episode could have ended, only short ones have, and they are no fair
        # sample. So the first stretch lasts that long, within reason.
        longest = config.env.get("max_steps", 0) / config.env["repeat"] * config.agent["num_envs"]
        stretch = np.maximum(stretch, min(int(np.searchsorted(edges, longest)), len(edges) // 4))
    return _pooled(curve, metric, stretch).reindex(range(len(edges))).ffill().set_axis(edges)


def across_seeds(runs: list[Run], metric: str) -> pd.DataFrame:
    """A row for each run, and a column for each step."""
    return pd.DataFrame([binned(run, metric) for run in runs])


def final_score(run: Run, metric: str) -> float:
    """The mean over the last tenth. If no episode ended there, the curve's last value."""
    score = run.final.get(metric, np.nan)
    return score if np.isfinite(score) else float(binned(run, metric).iloc[-1])
