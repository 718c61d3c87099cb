"""Keeps vectors from the latest steps of each episode, to measure new ones against."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.types import Array

ROUNDING = 1e-5  # of two vectors' squared lengths. A squared distance below that is 0.


class EpisodicMemory(struct.PyTreeNode):
    vectors: Array  # [B, window, D], oldest first
    length: Array  # [B], the arrivals of each episode so far

    @classmethod
    def empty(cls, batch: int, window: int, size: int) -> "EpisodicMemory":
        return cls(jnp.zeros((batch, window, size)), jnp.zeros(batch, jnp.int32))

    def add(self, vectors: Array, starts: Array) -> tuple["EpisodicMemory", Array, Array]:
        """Take vectors [T, B, D], and return the new memory and what they can be compared with.

        That is N vectors [B, N, D], which end with these, and a mask [B, T, N] of those that came
        earlier in each one's episode and within the window.
        """
        window, time = self.vectors.shape[1], jnp.arange(len(starts))[:, None]
        held = jnp.concatenate([self.vectors, vectors.swapaxes(0, 1)], 1)
        before = time - jax.lax.cummax(jnp.where(starts, time, -self.length), 0)
        lag = window + time - jnp.arange(held.shape[1])
        earlier = (lag >= 1) & (lag <= jnp.minimum(before.T, window)[..., None])
        return EpisodicMemory(held[:, -window:], before[-1] + 1), held, earlier


def squared_distances(held: Array, latest: int) -> Array:
    """Return [B, latest, N], from each of the latest vectors of [B, N, D] to all of them."""
    squares = jnp.sum(held * held, -1)
    both = squares[:, -latest:, None] + squares[:, None]
    # A GPU's default precision would swamp the distance between near vectors.
    products = jnp.einsum("btd,bnd->btn", held[:, -latest:], held, precision="highest")
    return jnp.where(both - 2 * products > ROUNDING * both, both - 2 * products, 0.0)
