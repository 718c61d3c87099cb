"""Builds a task from its name."""

from typing import Any

from gymnax import EnvParams

from rrm.config.errors import OptionError, UserError, parse
from rrm.config.registry import load
from rrm.envs.flat_spaces import check_spaces, with_flat_actions, with_flat_observations
from rrm.envs.plain_state import with_plain_state
from rrm.envs.repeat import with_repeat
from rrm.envs.task import Task


def trainable(task: Task) -> Task:
    """With spaces and a state of the kinds that training handles. Most tasks have them already."""
    check_spaces(task)  # first, since a task's code may rely on them
    return with_flat_observations(with_flat_actions(with_plain_state(task)))


def make(name: str, **options: Any) -> tuple[Task, EnvParams]:
    """A task and its gymnax parameters. Without options it has the paper's size."""
    try:
        task_class = load("env", name)
        parsed = parse(task_class.Options, options)
        task_class.check_soundness(parsed)
    except OptionError as error:
        raise UserError(f"env '{name}': {error}") from None
    env = with_repeat(with_plain_state(task_class(parsed)))
    return env, env.default_params
