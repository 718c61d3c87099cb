"""A ring of rollouts on the device, sampled as windows. SAC and CFN both keep one.

Writing and sampling touch only the entries they use, so neither slows as the ring grows.
"""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.types import Array, Sequence, Tree


class Replay(struct.PyTreeNode):
    """Leaves of `data` are [slots, B, T, ...], and carries [slots, B, ...]."""

    data: Sequence
    written: Array  # rollouts added so far

    @classmethod
    def empty(cls, example: Sequence, capacity: int) -> "Replay":
        """Room for `capacity` steps, rounded up to whole rollouts shaped like `example`."""
        length, columns = example.shape
        slots = -(-capacity // (length * columns))
        data = jax.tree.map(
            lambda x: jnp.zeros((slots, *x.shape), x.dtype), _swap_time_and_batch(example)
        )
        # Starts are no transitions, so every loss skips what has not been written yet.
        steps = data.steps.replace(start=jnp.ones_like(data.steps.start))
        return cls(data.replace(steps=steps), jnp.int32(0))

    @property
    def slots(self) -> int:
        return self.data.shape[0]

    def add(self, sequence: Sequence) -> "Replay":
        def write(ring: Array, new: Array) -> Array:
            return jax.lax.dynamic_update_index_in_dim(ring, new, self.written % self.slots, 0)

        data = jax.tree.map(write, self.data, _swap_time_and_batch(sequence))
        return Replay(data, self.written + 1)

    def draw(self, key: Array, count: int, rollouts: int) -> tuple[Array, Array]:
        """Uniform (slot, column) pairs at which `rollouts` consecutive rollouts begin."""
        slot_key, column_key = jax.random.split(key)
        oldest = jnp.maximum(self.written - self.slots, 0)
        choices = jnp.maximum(self.written - oldest - rollouts + 1, 1)
        slot = (oldest + jax.random.randint(slot_key, (count,), 0, choices)) % self.slots
        return slot, jax.random.randint(column_key, (count,), 0, self.data.shape[1])

    def windows(self, slot: Array, column: Array, rollouts: int) -> Sequence:
        """[rollouts × T, count, ...], with the carries stored at each window's start."""
        slots = (slot[:, None] + jnp.arange(rollouts)) % self.slots

        def over_time(ring: Array) -> Array:
            picked = ring.at[slots, column[:, None]].get(mode="promise_in_bounds")
            return picked.reshape(len(slot), -1, *ring.shape[3:])

        def at_start(tree: Tree) -> Tree:
            return jax.tree.map(lambda ring: ring[slot, column], tree)

        steps, extras = jax.tree.map(over_time, (self.data.steps, self.data.extras))
        return _swap_time_and_batch(
            Sequence(
                steps, at_start(self.data.agent_carry), at_start(self.data.bonus_carry), extras
            )
        )

    def sample(self, key: Array, count: int, rollouts: int) -> Sequence:
        return self.windows(*self.draw(key, count, rollouts), rollouts)


def _swap_time_and_batch(sequence: Sequence) -> Sequence:
    steps, extras = jax.tree.map(lambda x: x.swapaxes(0, 1), (sequence.steps, sequence.extras))
    return sequence.replace(steps=steps, extras=extras)
