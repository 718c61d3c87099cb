"""A frozen MLP of the latest input alone: the paper's "FC" baselines."""

import jax

from rrm.core.types import Array, Tree
from rrm.memories.base import Memory


class FeedForward(Memory):
    recurrent = False

    def init(self, key: Array, input_size: int) -> Tree:
        size = self.options.size
        hidden_key, output_key = jax.random.split(key)
        return {
            # Unit variance here is the usual 1/K for inputs whose entries have unit variance.
            "hidden": jax.random.normal(hidden_key, (input_size, size)),
            "output": jax.random.normal(output_key, (size, size)) * (2 / size) ** 0.5,
        }

    def project(self, params: Tree, x: Array) -> Array:
        return jax.nn.relu(x @ params["hidden"]) @ params["output"]

    def step(self, params: Tree, state: Array, projected: Array) -> Array:
        return projected

    def unroll(self, params: Tree, state: Array, inputs: Array, starts: Array) -> Array:
        return self.project(params, inputs)
