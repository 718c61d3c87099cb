"""Reads the best and the random scores that tasks know of themselves."""

import json
import math
from functools import cache
from typing import Any

import pandas as pd

from rrm.config import components, registry
from rrm.config.errors import UserError
from rrm.config.run import Section
from rrm.records.run import Run


def main_metric(env: Section) -> str:
    return "reward_per_step" if env.get("continual") else "return"


@cache
def _scores(task_class: Any, env_json: str, metric: str) -> tuple[float, float]:
    from rrm.envs import scores  # late: only a known task needs JAX

    task = task_class(components.options_of("env", json.loads(env_json)))
    return scores.exact_random_score(task, metric), scores.best_score(task, metric)


def _known_scores(env: Section, metric: str) -> tuple[float, float]:
    """Return the random policy's score and the best one. Each is NaN where it is unknown."""
    if registry.is_outside(env["name"]):
        return math.nan, math.nan
    try:
        with components.naming_the_line():
            return _scores(registry.load("env", env["name"]), json.dumps(env), metric)
    except UserError:  # a stored run's task may be gone
        return math.nan, math.nan


def exact_random_score(env: Section, metric: str) -> float:
    """Return a random policy's expected score, or NaN if it has to be measured."""
    return _known_scores(env, metric)[0]


def ceiling(env: Section, metric: str) -> float:
    """Return the optimum, or a bound on it such as a maze's shortest path, or else NaN."""
    return _known_scores(env, metric)[1]


def optimum(env: Section, metric: str) -> float:
    """Return the best score that any policy can expect, or NaN if that is not known exactly."""
    best = ceiling(env, metric)
    if math.isnan(best) or not registry.load("env", env["name"]).best_score_is_exact:
        return math.nan
    return best


def regret(run: Run) -> float:
    """Return the reward missed over all of training, against an optimal policy.

    It is unknown for a run that diverged.
    """
    curve = pd.DataFrame(run.curve())
    if curve.empty or run.diverged:
        return math.nan
    metric = main_metric(run.config.env)
    steps = curve["step"].diff().fillna(curve["step"])
    chances = curve["episodes"] if metric == "return" else steps
    return float((chances * (optimum(run.config.env, metric) - curve[metric])).sum(min_count=1))
