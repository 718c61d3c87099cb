"""Asks a task what it knows about its own scores."""

import math

from rrm.envs.task import Task, Wrapper

METRICS = ("return", "discounted_return", "reward_per_step")
_BEHAVIOUR = {"begin", "advance", "view", "reset_env", "step_env", "is_truncated", "default_params"}


def innermost(task: Task) -> Task:
    """Return the task without the wrappers that training puts around it."""
    while isinstance(task, Wrapper) and type(task).__module__.startswith("rrm."):
        task = task.inner
    return task


def _known_score(task: Task, method: str, metric: str) -> float:
    """Return NaN for a subclass that changes the rules, since its parent's scores may not hold."""
    task = innermost(task)
    for owner in type(task).__mro__:
        if method in vars(owner):
            return float(getattr(task, method)(metric))
        if _BEHAVIOUR & vars(owner).keys():
            break
    return math.nan


def best_score(task: Task, metric: str) -> float:
    return _known_score(task, "best_score", metric)


def exact_random_score(task: Task, metric: str) -> float:
    return _known_score(task, "random_score", metric)
