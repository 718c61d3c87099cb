"""The numbers by which runs are compared."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from rrm.analysis.curves import binned, final_score
from rrm.analysis.optima import ceiling, main_metric, optimum
from rrm.analysis.results import Condition, Results
from rrm.config.claims import Bounds
from rrm.config.run import RunConfig
from rrm.records.run import FIRST_REWARD, Run

STACK_MARKS = 2**20  # what a run hashes its stacks into


def metric_of(config: RunConfig) -> str:
    return main_metric(config.env) if config.stack else "discounted_return"


def area(run: Run) -> float:
    """The area under the learning curve, as a mean over training."""
    return float(binned(run, metric_of(run.config)).mean())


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
    "final": lambda run: final_score(run, metric_of(run.config)),
    "greedy": greedy,
}


def bounds_of(results: Results, condition: Condition) -> Bounds | None:
    """From a random policy's score to the best possible, unless claims.yaml gives others. Those
    are for rung 0, and serve the other rungs only where no best score is known."""
    metric, given = metric_of(condition.config), results.claims.bounds.get(condition.task)
    high = ceiling(condition.config.env, metric)
    if given and (condition.rung == 0 or math.isnan(high)):
        return given
    low = 0.0 if condition.config.stack else results.random_score(condition, metric)
    return Bounds(low=low, high=high) if low < high else None


def _normalised(run: Run, measure: str, bounds: Bounds) -> float:
    if measure == "longest":
        score = next(reversed(greedy_shares(run).values()), math.nan)
    else:
        score = bounds.normalise(_RAW[measure](run))
    # A run that diverged before it had a score counts as a random policy.
    return 0.0 if run.diverged and math.isnan(score) else score


def measures_of(results: Results, condition: Condition) -> dict[str, dict[str, float]]:
    """By hash: a run's area, and each normalised measure that a claim could ask for."""
    bounds = bounds_of(results, condition)
    names = ["area", "final", *(["greedy", "longest"] if condition.config.evaluate else [])]
    return {
        run.hash: {"area": area(run)}
        | ({f"normalised_{x}": _normalised(run, x, bounds) for x in names} if bounds else {})
        for run in condition.runs
    }


def by_rung(results: Results, conditions: list[Condition], measure: str) -> np.ndarray:
    """Normalised scores [seeds, cells] of one method's rungs, for the seeds that have them all."""
    columns = [
        {run.config.seed: _normalised(run, measure, bounds) for run in condition.runs}
        if bounds
        else {}
        for condition, bounds in (
            (condition, bounds_of(results, condition)) for condition in conditions
        )
    ]
    return pd.DataFrame(columns, dtype=float).T.sort_index().dropna().to_numpy()


def normalised(results: Results, conditions: list[Condition], measure: str) -> np.ndarray:
    """Each seed's mean over the rungs."""
    return by_rung(results, conditions, measure).mean(1)


def steps_to_first_reward(runs: list[Run]) -> np.ndarray:
    """Infinite for a run that never found one. Release 0.1's runs didn't count them."""
    steps = [run.final[FIRST_REWARD] for run in runs if FIRST_REWARD in run.final]
    return np.nan_to_num(np.array(steps, float), nan=np.inf)
