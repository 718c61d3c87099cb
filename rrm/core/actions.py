"""Action spaces as learners see them. Continuous actions always span [-1, 1]."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from rrm.core.types import Array, TimeStep, Tree


@dataclass(frozen=True)
class Actions:
    size: int  # choices if discrete, else dimensions
    discrete: bool = True
    slots: int = 0  # with an adaptive stack, an action is the pair (action, slot to pop)

    def random(self, key: Array, shape: tuple[int, ...]) -> Tree:
        key, slot_key = jax.random.split(key)
        if self.discrete:
            action = jax.random.randint(key, shape, 0, self.size)
        else:
            action = jax.random.uniform(key, (*shape, self.size), minval=-1.0)
        if self.slots:
            return action, jax.random.randint(slot_key, shape, 0, self.slots)
        return action

    def encode_previous(self, steps: TimeStep) -> Array:
        """[..., size]: the action that led to each arrival, and zeros at a start."""
        if self.discrete:
            encoded = jax.nn.one_hot(steps.prev_action, self.size)
        else:
            encoded = jnp.clip(steps.prev_action, -1.0, 1.0)
        return jnp.where(steps.start[..., None], 0.0, encoded)
