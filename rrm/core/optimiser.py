"""Adam with gradient clipping, and a step size that may be a traced value."""

import jax
import optax
from flax import struct

from rrm.core.types import Array, Tree

_ADAM = optax.scale_by_adam(eps=1e-5)


class Trainable(struct.PyTreeNode):
    params: Tree
    adam: optax.OptState

    @classmethod
    def create(cls, params: Tree) -> "Trainable":
        return cls(params, _ADAM.init(params))

    def without_optimiser(self) -> "Trainable":
        return Trainable(self.params, ())

    def descend(self, grads: Tree, rate: Array | float, max_norm: float = 10.0) -> "Trainable":
        clipped, _ = optax.clip_by_global_norm(max_norm).update(grads, optax.EmptyState())
        directions, adam = _ADAM.update(clipped, self.adam)
        return Trainable(jax.tree.map(lambda p, d: p - rate * d, self.params, directions), adam)
