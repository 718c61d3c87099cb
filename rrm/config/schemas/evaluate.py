from typing import Any

from pydantic import Field

from rrm.config.schemas.base import Count, Options


class EvaluateOptions(Options):
    envs: list[dict[str, Any]] = Field(default=[{}])
    """Each entry changes the task's options for one evaluation. `{}` is the task as trained."""
    steps: Count = 960
    """Greedy steps in each environment."""
    num_envs: Count = 16
    """Environments in each evaluation."""
