"""Builds a task from its name."""

from typing import Any

from gymnax import EnvParams

from rrm.config.errors import OptionError, UserError
from rrm.config.registry import load_section
from rrm.envs.repeat import with_repeat
from rrm.envs.task import Task


def make(name: str, **options: Any) -> tuple[Task, EnvParams]:
    """A task and its gymnax parameters. Without options it has the paper's size."""
    try:
        task_class, parsed = load_section("env", options | {"name": name})
    except OptionError as error:
        raise UserError(f"env '{name}': {error}") from None
    env = with_repeat(task_class(parsed))
    return env, env.default_params
