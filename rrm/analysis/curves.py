"""The curves of several seeds are put on one coarser grid."""

import numpy as np
import pandas as pd

from rrm.records.run import SCORES, Curve, Run
from rrm.training.sums import PER_EPISODE

BINS = 25
CUMULATIVE = ("coverage", "distinct_stacks")


def _edges(run: Run) -> np.ndarray:
    iteration = run.config.agent["num_envs"] * run.config.agent["rollout"]
    iterations = -(-run.config.steps // iteration)
    bins = min(BINS, iterations)
    return np.arange(1, bins + 1) * iterations // bins * iteration


def _column(curve: Curve, metric: str) -> np.ndarray:
    return np.array([row.get(metric) for row in curve], float)


def _pooled(curve: Curve, metric: str, stretch: np.ndarray, stretches: int) -> np.ndarray:
    """Pool `metric` in each stretch, with NaN where it has no rows. Episodes count equally."""
    pooled = np.full(stretches, np.nan)
    values = _column(curve, metric)
    known = np.isfinite(values)
    values, stretch = values[known], stretch[known]
    if metric in (*CUMULATIVE, "step"):
        last = np.diff(stretch, append=stretches) > 0
        pooled[stretch[last]] = values[last]
        return pooled
    if metric == "episodes":
        return np.bincount(stretch, values, stretches)
    weights = _column(curve, "episodes")[known] if metric in PER_EPISODE else np.ones(len(values))
    sums = np.bincount(stretch, values * weights, stretches)
    total = np.bincount(stretch, weights, stretches)
    return np.divide(sums, total, out=pooled, where=total > 0)


def coarse_curve(run: Run) -> pd.DataFrame:
    """Return the curve with a row for each stretch, from which `binned` gives the same values."""
    curve = run.curve()
    edges = _edges(run)
    if not curve:
        return pd.DataFrame()
    stretch = np.searchsorted(edges, _column(curve, "step"))
    columns = {metric: _pooled(curve, metric, stretch, len(edges)) for metric in curve[0]}
    return pd.DataFrame(columns).iloc[np.unique(stretch)]


def _random_from(step: float, scores: pd.Series, random_score: float) -> pd.Series:
    """Give all steps after `step` a random policy's score."""
    ends = scores.index.to_numpy()
    widths = np.diff(ends, prepend=0)
    share_before = np.clip((step - ends + widths) / widths, 0, 1)
    return random_score + share_before * (scores.fillna(random_score) - random_score)


def binned(run: Run, metric: str) -> pd.Series:
    """Return `metric` in equal stretches of the planned steps, indexed by each stretch's end.

    A stretch without any episode repeats the last value, so that no run drops out of a mean unseen.
    From its divergence on, a run scores as a random policy.
    """
    config = run.config
    curve = run.curve()
    edges = _edges(run)
    stretch = np.searchsorted(edges, _column(curve, "step"))
    if metric in PER_EPISODE and not (run.diverged or run.credits_beginnings):
        # Until the longest episode could have ended, only short ones have, and they are no fair
        # sample. So the first stretch lasts that long, within reason.
        longest = config.env.get("max_steps", 0) / config.env["repeat"] * config.agent["num_envs"]
        stretch = np.maximum(stretch, min(int(np.searchsorted(edges, longest)), len(edges) // 4))
    values = pd.Series(_pooled(curve, metric, stretch, len(edges)), edges).ffill()
    if run.diverged and metric in SCORES:
        last_step = curve[-1]["step"] if curve else 0
        return _random_from(last_step, values, run.random_scores.get(metric, np.nan))
    return values


def across_seeds(runs: list[Run], metric: str) -> pd.DataFrame:
    """Return a row for each run, and a column for each step."""
    return pd.DataFrame([binned(run, metric) for run in runs])


def final_score(run: Run, metric: str) -> float:
    """Return the mean over the last tenth, or the curve's last value if no episode ended there."""
    if run.diverged and metric in SCORES:
        return run.random_scores.get(metric, np.nan)
    score = run.final.get(metric, np.nan)
    return score if np.isfinite(score) else float(binned(run, metric).iloc[-1])
