"""The interface of a memory."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp

from rrm.config.schemas.base import MemoryOptions
from rrm.core.types import Array, Tree, where


class Memory:
    """Reads unit-norm inputs x [..., K] into a state [..., options.size].

    Subclasses write `init` and `step`. Work that needs no state belongs in `project`, which runs
    once over all of time instead of inside the scan.
    """

    Options: ClassVar[type[MemoryOptions]] = MemoryOptions
    recurrent: ClassVar[bool] = True  # decides whether the predictor is a GRU or an MLP

    def __init__(self, options: Any) -> None:
        self.options = options

    def init(self, key: Array, input_size: int) -> Tree:
        """Draw the weights, which are never trained."""
        raise NotImplementedError

    def initial_state(self, params: Tree) -> Array:
        return jnp.zeros(self.options.size)

    def project(self, params: Tree, x: Array) -> Array:
        return x

    def step(self, params: Tree, state: Array, projected: Array) -> Array:
        raise NotImplementedError

    def output(self, state: Array) -> Array:
        """What a predictor is asked for. Entries should be of order 1."""
        return state

    def unroll(self, params: Tree, state: Array, inputs: Array, starts: Array) -> Array:
        """[B, D], [T, B, K], [T, B] -> the state after each input, [T, B, D]."""
        initial = self.initial_state(params)[None]

        def advance(state: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            state = self.step(params, where(step[1], initial, state), step[0])
            return state, state

        return jax.lax.scan(advance, state, (self.project(params, inputs), starts))[1]


def unit_columns(key: Array, input_size: int, size: int) -> Array:
    """The paper's B̃, transposed to [K, D] so that z = x @ B̃."""
    gaussian = jax.random.normal(key, (input_size, size))
    return gaussian / jnp.linalg.norm(gaussian, axis=1, keepdims=True)
