"""The numbers by which runs are compared."""

import math
from collections.abc import Callable

import numpy as np

from rrm.analysis.curves import binned, final_score
from rrm.analysis.optima import main_metric, optimum
from rrm.config.claims import Bounds, Claims
from rrm.records.run import Run

STACK_MARKS = 2**20  # what a run hashes its stacks into


def _metric(run: Run) -> str:
    return main_metric(run.config.env) if run.config.stack else "discounted_return"


def area(run: Run) -> float:
    """The area under the learning curve, as a mean over training."""
    return float(binned(run, _metric(run)).mean())


def greedy(run: Run) -> float:
    """The greedy policy's score on the task that it trained on."""
    as_trained = (row for row in run.record["evaluation"] if not row["env"])
    score = next((row[main_metric(run.config.env)] for row in as_trained), None)
    return math.nan if score is None else score


def greedy_shares(run: Run) -> dict[int, float]:
    """By maze length: the greedy policy's score as a share of the optimum."""
    shares = {}
    for row in run.record["evaluation"]:
        env = run.config.env | row["env"]
        metric = main_metric(env)
        if "length" in env and row[metric] is not None:
            shares[env["length"]] = row[metric] / optimum(env, metric)
    return dict(sorted(shares.items()))


def distinct_stacks(run: Run) -> float:
    """The marks that were set, corrected for stacks that share one (Whang et al., 1990)."""
    marked = final_score(run, "distinct_stacks")
    if not marked < STACK_MARKS:
        return math.nan
    return round(-STACK_MARKS * math.log1p(-marked / STACK_MARKS))


_RAW: dict[str, Callable[[Run], float]] = {
    "area": area,
    "final": lambda run: final_score(run, _metric(run)),
    "greedy": greedy,
}


def bounds_of(run: Run, claims: Claims) -> Bounds | None:
    if run.config.task in claims.bounds:
        return claims.bounds[run.config.task]
    best = optimum(run.config.env, _metric(run))
    return Bounds(low=0, high=best) if best > 0 else None


def _normalised(run: Run, measure: str, claims: Claims) -> float:
    if (bounds := bounds_of(run, claims)) is None:
        return math.nan
    if measure == "longest":
        score = next(reversed(greedy_shares(run).values()), math.nan)
    else:
        score = bounds.normalise(_RAW[measure](run))
    # A run that diverged before it had a score counts as a random policy.
    return 0.0 if run.diverged and math.isnan(score) else score


def normalised(runs: list[Run], measure: str, claims: Claims) -> np.ndarray:
    """The scores of those runs that have one, with 0 and 1 at the task's bounds."""
    scores = np.array([_normalised(run, measure, claims) for run in runs])
    return scores[np.isfinite(scores)]
