"""The tangent recurrent unit (the paper's section 4.3)."""

import jax
import jax.numpy as jnp

from rrm.config.schemas.base import MemoryOptions, Positive
from rrm.core.statistics import unit_norm
from rrm.core.types import Array, Tree
from rrm.memories.base import Memory, unit_columns


class TRUOptions(MemoryOptions):
    gain: Positive = 1.0
    """Scales each input's pull on the state. Smaller remembers longer; the paper's is 1."""


def tru_step(h: Array, z: Array) -> Array:
    """h' = normalise(h + z − h (h·z)), over the last axis. h has unit norm."""
    h, z = jnp.asarray(h), jnp.asarray(z)
    return unit_norm(h + z - h * jnp.sum(h * z, axis=-1, keepdims=True))


class TRU(Memory):
    Options = TRUOptions

    def init(self, key: Array, input_size: int) -> Tree:
        input_key, state_key = jax.random.split(key)
        return {
            "input": unit_columns(input_key, input_size, self.options.size),
            "initial": unit_norm(jax.random.normal(state_key, (self.options.size,))),
        }

    def initial_state(self, params: Tree) -> Array:
        return params["initial"]

    def project(self, params: Tree, x: Array) -> Array:
        return x @ (self.options.gain * params["input"])

    def step(self, params: Tree, state: Array, projected: Array) -> Array:
        return tru_step(state, projected)

    def output(self, state: Array) -> Array:
        return state * self.options.size**0.5
