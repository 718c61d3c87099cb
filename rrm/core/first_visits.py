"""Which arrivals are their episode's first at a place."""

import jax
import jax.numpy as jnp

from rrm.core.types import Array

MOST_PLACES = 2**16  # beyond this, places share a mark
BLOCK = 128  # arrivals that are compared with each other


def no_visits(num_envs: int, places: int) -> Array:
    """[B, places]: the number of the episode in which each place was last visited."""
    return jnp.zeros((num_envs, min(places, MOST_PLACES)), jnp.int32)


def first_visits(last_seen_in: Array, episodes: Array, places: Array) -> tuple[Array, Array]:
    """From episode numbers and places [T, B]: which arrivals are first, and the new table."""
    if len(episodes) <= BLOCK:
        return _within_block(last_seen_in, episodes, places)

    def block(table: Array, arrivals: tuple[Array, Array]) -> tuple[Array, Array]:
        return _within_block(table, *arrivals)[::-1]

    padding, shape = ((0, -len(episodes) % BLOCK), (0, 0)), (-1, BLOCK, episodes.shape[1])
    blocks = jax.tree.map(lambda x: jnp.pad(x, padding, "edge").reshape(shape), (episodes, places))
    table, first = jax.lax.scan(block, last_seen_in, blocks)
    return first.reshape(-1, shape[2])[: len(episodes)], table


def _within_block(last_seen_in: Array, episodes: Array, places: Array) -> tuple[Array, Array]:
    place = (jnp.arange(episodes.shape[1]), places % last_seen_in.shape[1])
    codes = episodes * MOST_PLACES + place[1]
    earlier = jnp.tri(len(codes), k=-1, dtype=bool)[..., None]
    repeated = jnp.any(earlier & (codes[:, None] == codes[None]), axis=1)
    stamps = last_seen_in[place]
    # Writing values that depend on the read lets XLA update the table in place.
    table = last_seen_in.at[place].max(jnp.maximum(episodes, stamps))
    return ~repeated & (stamps != episodes), table
