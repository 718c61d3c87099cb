"""A measure is a number by which runs are compared."""

import math

import numpy as np

from rrm.analysis.curves import binned, final_score
from rrm.analysis.optima import main_metric, optimum
from rrm.analysis.results import Condition, Results
from rrm.config.claims import Bounds
from rrm.config.run import RunConfig
from rrm.records.run import FIRST_REWARD, Run

MEASURES = ("area", "final", "greedy", "longest")  # that a claim can ask for
STACK_MARKS = 2**20  # what a run hashes its stacks into


def metric_of(config: RunConfig) -> str:
    return main_metric(config.env) if config.stack else "discounted_return"


def area(run: Run) -> float:
    """Return the area under the learning curve, as a mean over training."""
    return float(binned(run, metric_of(run.config)).mean())


def greedy(run: Run) -> float:
    """Return the greedy policy's score on the task that it trained on."""
    if run.diverged:
        return final_score(run, main_metric(run.config.env))
    as_trained = (row for row in run.record["evaluation"] if not row["env"])
    score = next((row[main_metric(run.config.env)] for row in as_trained), None)
    return math.nan if score is None else score


def greedy_shares(run: Run) -> dict[int, float]:
    """Return the greedy policy's score as a share of the optimum, by maze length."""
    shares = {}
    for row in run.record["evaluation"]:
        env = run.config.env | row["env"]
        metric = main_metric(env)
        if "length" in env and row[metric] is not None:
            shares[env["length"]] = row[metric] / optimum(env, metric)
    return dict(sorted(shares.items()))


def distinct_stacks(run: Run) -> float:
    """Count the marks that were set, corrected for stacks that share one (Whang et al., 1990)."""
    marked = final_score(run, "distinct_stacks")
    if not marked < STACK_MARKS:
        return math.nan
    return round(-STACK_MARKS * math.log1p(-marked / STACK_MARKS))


def bounds_of(results: Results, condition: Condition) -> Bounds | None:
    """Return a random policy's score and the best possible, unless claims.yaml gives others.

    Those are for rung 0, and serve the other rungs only where no best score is known.
    """
    metric = metric_of(condition.config)
    given = results.claims.bounds.get(condition.task)
    high = results.best_score(condition, metric)
    if given and (condition.rung == 0 or math.isnan(high)):
        return given
    low = 0.0 if condition.config.stack else results.random_score(condition, metric)
    return Bounds(low=low, high=high) if low < high else None


def measures_of(run: Run, bounds: Bounds | None) -> dict[str, float]:
    """Return a run's area and, if its task has bounds, each of its normalised measures."""
    measures = {"area": area(run)}
    if bounds is None:
        return measures
    normalised = {
        "area": bounds.normalise(measures["area"]),
        "final": bounds.normalise(final_score(run, metric_of(run.config))),
    }
    if run.config.evaluate:
        shares = greedy_shares(run)
        normalised["greedy"] = bounds.normalise(greedy(run))
        unevaluated = 0.0 if run.diverged else math.nan  # a diverged run has no policy to evaluate
        normalised["longest"] = shares[max(shares)] if shares else unevaluated
    return measures | {f"normalised_{name}": score for name, score in normalised.items()}


def steps_to_first_reward(runs: list[Run]) -> np.ndarray:
    """Return the steps of each run that counted them. They are infinite if it found no reward."""
    steps = [run.final[FIRST_REWARD] for run in runs if FIRST_REWARD in run.final]
    return np.nan_to_num(np.array(steps, float), nan=np.inf)
