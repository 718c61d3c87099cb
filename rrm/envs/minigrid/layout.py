"""Builds grids, and draws places in them. A region is a mask [x, y] of a grid's cells."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rrm.core.types import Array
from rrm.envs.minigrid.tiles import EMPTY, GREY_WALL, HEADINGS, NOTHING, WALL


def cells(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return x and y, which broadcast to a region."""
    return np.arange(shape[0])[:, None], np.arange(shape[1])[None]


def rectangle(shape: tuple[int, int], corner: Any, size: Any) -> Array:
    x, y = cells(shape)
    across = (x >= corner[0]) & (x < corner[0] + size[0])
    return jnp.asarray(across & (y >= corner[1]) & (y < corner[1] + size[1]))


def outline(shape: tuple[int, int], corner: Any, size: Any) -> Array:
    inside = rectangle(shape, (corner[0] + 1, corner[1] + 1), (size[0] - 2, size[1] - 2))
    return rectangle(shape, corner, size) & ~inside


def walled(walls: Any) -> Array:
    """Return a grid with walls in this region, and nothing elsewhere."""
    return jnp.where(walls[..., None], GREY_WALL, NOTHING)


def away_from(shape: tuple[int, int], cell: Any, steps: int = 1) -> Array:
    x, y = cells(shape)
    return jnp.abs(x - cell[0]) + jnp.abs(y - cell[1]) >= steps


def _draw(key: Array, allowed: Array) -> Array:
    """Return the index of one true entry, each as likely as any other."""
    counts = jnp.cumsum(allowed.ravel())
    chosen = jnp.sum(counts <= jax.random.randint(key, (), 0, counts[-1]))
    return jnp.stack(jnp.unravel_index(chosen, allowed.shape))


def free_cell(key: Array, grid: Array, region: Any = True) -> Array:
    return _draw(key, (grid[..., 0] == EMPTY) & region)


def free_pose(key: Array, grid: Array, region: Array) -> tuple[Array, Array]:
    """Return a free cell, and a heading there that faces no object and no door."""
    free = grid[..., 0] == EMPTY
    plain = free | (grid[..., 0] == WALL)
    facing = jnp.stack([jnp.roll(plain, -heading, (0, 1)) for heading in HEADINGS], -1)
    pose = _draw(key, facing & (free & region)[..., None])
    return pose[:2], pose[2]
