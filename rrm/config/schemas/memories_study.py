from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import Count, Options


class MemoriesStudyOptions(Options):
    size: Annotated[int, Field(ge=2)] = 64
    """Length of the state."""
    input_size: Annotated[int, Field(ge=2)] = 32
    """Length of the unit-norm inputs."""
    draws: Count = 256
    """Random memories, each with inputs of its own."""
    steps: Annotated[int, Field(ge=10)] = 300
    """Length of each sequence."""
