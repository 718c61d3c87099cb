"""Follows an agent's path through a frozen memory, for the bonuses that score that path."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from rrm.bonuses.base import BonusContext
from rrm.core.statistics import Standardiser, unit_norm
from rrm.core.types import Array, Sequence, TimeStep, Tree
from rrm.memories.base import Memory

STILL = 0.01  # a view of unit norm that moves much less than this has not changed
ACTION_WEIGHT = 0.7
SLOW_MEMORY = {"name": "tru", "size": 32, "gain": 0.012}


def unit_views(standardise: Standardiser, sequence: Sequence) -> Array:
    """Return the observations as vectors of unit norm, [T, B, K]."""
    views = jnp.clip(standardise(sequence.steps.obs), -5.0, 5.0)
    return unit_norm(views.reshape(*sequence.shape, -1))


@dataclass(frozen=True)
class Path:
    """The context's memory reads each view with the action that led to it."""

    context: BonusContext
    action_weight: float = ACTION_WEIGHT
    pause: bool = True

    @property
    def memory(self) -> Memory:
        assert self.context.memory is not None
        return self.context.memory

    def init(self, key: Array, view_size: int) -> Tree:
        return self.memory.init(key, view_size + self.context.actions.size)

    def inputs(self, views: Array, last_view: Array, steps: TimeStep) -> Array:
        """Return the memory's inputs, [T, B, K + A]."""
        actions = self.action_weight * self.context.actions.encode_previous(steps)
        share = jax.lax.rsqrt(1.0 + self.action_weight**2)
        if self.pause:
            changes = (views[:1] - last_view, views[1:] - views[:-1])
            moved = jnp.concatenate([jnp.linalg.norm(change, axis=-1) for change in changes])
            share *= jnp.where(steps.start, 1.0, jnp.tanh(moved / STILL))[..., None]
        return jnp.concatenate([share * views, share * actions], -1)

    def follow(
        self, params: Tree, state: Array, last_view: Array, views: Array, steps: TimeStep
    ) -> Array:
        """Return the memory's state after each view, [T, B, D]."""
        return self.memory.unroll(params, state, self.inputs(views, last_view, steps), steps.start)
