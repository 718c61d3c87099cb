"""Exact optima, where a task has one, and what stands in for them in a maze."""

import math
from types import SimpleNamespace

import pandas as pd

from rrm.analysis.shortest_paths import shortest_path_return
from rrm.config.run import Section
from rrm.envs.clock_solver import solve
from rrm.records.run import Run


def main_metric(env: Section) -> str:
    return "reward_per_step" if env.get("continual") else "return"


def exact_clock(env: Section, metric: str) -> tuple[float, float] | None:
    """The random policy's and the optimal policy's expected scores, if this is Clock."""
    if env["name"] != "clock" or env["repeat"] > 1 or not metric.endswith("return"):
        return None
    exact = solve(SimpleNamespace(**env))
    factor = exact.discount if metric == "discounted_return" else 1.0
    return exact.random_success * factor, exact.optimal_success * factor


def optimum(env: Section, metric: str) -> float:
    """The best score that any policy can expect, or NaN if it is unknown."""
    if exact := exact_clock(env, metric):
        return exact[1]
    known: dict[str, float] = {}
    if env["name"] == "tmaze" and env["repeat"] == 1:
        length = (2 + env["length"]) / 2 if env["random_length"] else env["length"]
        known = {"return": 1.0, "reward_per_step": 1 / (length + env["active"])}
    elif env["name"].startswith("cartpole-"):
        known = {"return": 1.0}
    return known.get(metric, math.nan)


def ceiling(env: Section, metric: str) -> float:
    """The optimum, or in a maze the return of the shortest path."""
    if not math.isnan(exact := optimum(env, metric)) or not metric.endswith("return"):
        return exact
    return shortest_path_return(env, metric == "discounted_return")


def regret(run: Run) -> float:
    """Reward missed over all of training, against an optimal policy from the first step."""
    curve, metric = pd.DataFrame(run.curve()), main_metric(run.config.env)
    if curve.empty:
        return math.nan
    steps = curve["step"].diff().fillna(curve["step"])
    chances = curve["episodes"] if metric == "return" else steps
    return float((chances * (optimum(run.config.env, metric) - curve[metric])).sum(min_count=1))
