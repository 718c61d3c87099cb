"""A memory of your own. In params.yaml:

methods:
  rnd-echo: {agent: ppo, bonus: rnd, memory: examples.echo_state:EchoState}
"""

import jax
import jax.numpy as jnp

from rrm.config.schemas.base import MemoryOptions, Positive
from rrm.core.types import Array, Tree
from rrm.memories.base import Memory


class EchoOptions(MemoryOptions):
    radius: Positive = 0.9
    """Spectral radius of the recurrent matrix. Below 1, old inputs fade."""


class EchoState(Memory):
    """h' = tanh(h W + x B), with W a scaled rotation."""

    Options = EchoOptions

    def init(self, key: Array, input_size: int) -> Tree:
        input_key, recurrent_key = jax.random.split(key)
        size = self.options.size
        return {
            "input": 0.5 * jax.random.normal(input_key, (input_size, size)),
            "recurrent": self.options.radius * jax.random.orthogonal(recurrent_key, size),
        }

    def project(self, params: Tree, x: Array) -> Array:
        return x @ params["input"]

    def step(self, params: Tree, state: Array, projected: Array) -> Array:
        return jnp.tanh(state @ params["recurrent"] + projected)
