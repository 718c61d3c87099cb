"""Exact optima, where a task has one."""

import math

import pandas as pd

from rrm.config.run import Section
from rrm.config.schemas.clock import ClockOptions
from rrm.envs.clock_solver import solve
from rrm.records.run import Run


def main_metric(env: Section) -> str:
    return "reward_per_step" if env.get("continual") else "return"


def optimum(env: Section, metric: str) -> float:
    """The best score that any policy can expect, or NaN if it is unknown."""
    known: dict[str, float] = {}
    if env["name"] == "clock" and env["repeat"] == 1:
        exact = solve(ClockOptions(**{key: x for key, x in env.items() if key != "name"}))
        best = exact.optimal_success
        known = {"return": best, "discounted_return": best * exact.discount}
    elif env["name"] == "tmaze" and env["repeat"] == 1:
        length = (2 + env["length"]) / 2 if env["random_length"] else env["length"]
        known = {"return": 1.0, "reward_per_step": 1 / (length + env["active"])}
    elif env["name"].startswith("cartpole-"):
        known = {"return": 1.0}
    return known.get(metric, math.nan)


def regret(run: Run) -> float:
    """Reward missed over all of training, against an optimal policy from the first step."""
    curve, metric = pd.DataFrame(run.curve()), main_metric(run.config.env)
    if curve.empty:
        return math.nan
    steps = curve["step"].diff().fillna(curve["step"])
    chances = curve["episodes"] if metric == "return" else steps
    return float((chances * (optimum(run.config.env, metric) - curve[metric])).sum(min_count=1))
