"""Adam with gradient clipping, and a step size that may be a traced value."""

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax.flatten_util import ravel_pytree

from rrm.core.types import Array, Tree

_ADAM = optax.scale_by_adam(eps=1e-5)


class Trainable(struct.PyTreeNode):
    params: Tree
    adam: optax.OptState

    @classmethod
    def create(cls, params: Tree) -> "Trainable":
        return cls(params, _ADAM.init(ravel_pytree(params)[0]))

    def without_optimiser(self) -> "Trainable":
        return Trainable(self.params, ())

    def descend(self, grads: Tree, rate: Array | float, max_norm: float = 10.0) -> "Trainable":
        # As one vector, a step is a few kernels to compile, and not a few for each layer.
        flat, unravel = ravel_pytree(grads)
        clipped, _ = optax.clip_by_global_norm(max_norm).update(flat, optax.EmptyState())
        direction, adam = _ADAM.update(clipped, self.adam)
        return Trainable(jax.tree.map(jnp.subtract, self.params, unravel(rate * direction)), adam)
