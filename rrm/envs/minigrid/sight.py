"""Finds what the agent sees: a square in front of it, less what walls and shut doors hide."""

import jax.numpy as jnp
import numpy as np

from rrm.core.types import Array
from rrm.envs.minigrid.tiles import GREY_WALL, HEADINGS, OPEN, WALL


def cells_in_view(position: Array, heading: Array, side: int) -> tuple[Array, Array]:
    """Return x and y, each [left to right, far to near]. The agent is in the last row's middle."""
    ahead = jnp.asarray(HEADINGS)[heading]
    across, along = np.arange(side)[:, None] - side // 2, np.arange(side)[::-1]
    return (
        position[0] + along * ahead[0] - across * ahead[1],
        position[1] + along * ahead[1] + across * ahead[0],
    )


def _lit(clear: Array) -> Array:
    """Light spreads from clear tiles along their row, and to the three tiles beyond each.

    A row is the bits of one integer.
    """
    side = len(clear)
    bits = 1 << np.arange(side, dtype=np.int32)[:, None]
    clear_rows = jnp.sum(clear * bits, 0)

    def spread(row: Array) -> Array:
        return row | row << 1 | row >> 1

    light, rows = jnp.int32(1 << side // 2), []
    for row in reversed(range(side)):
        for _ in range(side - 1):
            light |= spread(light & clear_rows[row])
        rows.append(light)
        light = spread(light & clear_rows[row])
    return jnp.stack(rows[::-1]) & bits != 0


def seen_tiles(grid: Array, position: Array, heading: Array, carried: Array, side: int) -> Array:
    """Return MiniGrid's image, [side, side, 3]. What the agent carries shows on its own tile."""
    x, y = cells_in_view(position, heading, side)
    inside = (x >= 0) & (x < grid.shape[0]) & (y >= 0) & (y < grid.shape[1])
    tiles = jnp.where(inside[..., None], grid.at[x, y].get(mode="clip"), GREY_WALL)
    lit = _lit((tiles[..., 0] != WALL) & (tiles[..., 2] == OPEN))
    own = np.zeros((side, side, 1), bool)
    own[side // 2, -1] = True
    return jnp.where(own, carried, tiles * lit[..., None])
