"""Which arrivals are their episode's first at a place."""

import jax.numpy as jnp

from rrm.core.types import Array

MOST_PLACES = 2**16  # beyond this, places share a mark


def no_visits(num_envs: int, places: int) -> Array:
    """[B, places]: the number of the episode in which each place was last visited."""
    return jnp.zeros((num_envs, min(places, MOST_PLACES)), jnp.int32)


def first_visits(last_seen_in: Array, episodes: Array, places: Array) -> tuple[Array, Array]:
    """From episode numbers and places [T, B]: which arrivals are first, and the new table."""
    place = (jnp.arange(episodes.shape[1]), places % last_seen_in.shape[1])
    codes = episodes * MOST_PLACES + place[1]
    earlier = jnp.tri(len(codes), k=-1, dtype=bool)[..., None]
    repeated = jnp.any(earlier & (codes[:, None] == codes[None]), axis=1)
    stamps = last_seen_in[place]
    # Writing values that depend on the read lets XLA update the table in place.
    table = last_seen_in.at[place].max(jnp.maximum(episodes, stamps))
    return ~repeated & (stamps != episodes), table
