from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import Count, Options


class StackCostOptions(Options):
    sizes: list[Count] = Field(default=[2, 8, 32, 128, 512, 2048, 4096], min_length=2)
    """Stack sizes at which each reader's cost is measured."""
    width: Annotated[int, Field(ge=4, multiple_of=4)] = 128


class StackTheoryOptions(Options):
    lengths: list[Annotated[int, Field(ge=3, le=8)]] = Field(default=[3, 4, 5, 6], min_length=1)
    """Passive T-mazes to solve exactly."""
    gamma: Annotated[float, Field(gt=0, lt=1)] = 0.99
    starts: Count = 20
    """Random first policies from which learning is run."""
