"""A memory trace (Eberhard et al., 2025): an exponential average of projected inputs."""

from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import MemoryOptions
from rrm.core.types import Array, Tree
from rrm.memories.base import Memory, unit_columns


class TraceOptions(MemoryOptions):
    decay: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """Share of the old state that each step keeps."""


class Trace(Memory):
    Options = TraceOptions

    def init(self, key: Array, input_size: int) -> Tree:
        return unit_columns(key, input_size, self.options.size)

    def project(self, params: Tree, x: Array) -> Array:
        return x @ params

    def step(self, params: Tree, state: Array, projected: Array) -> Array:
        return self.options.decay * state + (1 - self.options.decay) * projected

    def output(self, state: Array) -> Array:
        return state * self.options.size**0.5
