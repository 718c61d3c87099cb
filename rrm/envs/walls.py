"""A disc among unit-square walls. Grids are indexed [y, x], and positions are (x, y)."""

import jax.numpy as jnp
import numpy as np

from rrm.core.types import Array


def cell_at(grid: np.ndarray, x: Array, y: Array) -> Array:
    """The grid's entry under each point. Points outside read the border."""
    height, width = grid.shape
    column = jnp.clip(x, 0, width - 1).astype(jnp.int32)
    row = jnp.clip(y, 0, height - 1).astype(jnp.int32)
    return jnp.asarray(grid.ravel()).at[row * width + column].get(mode="promise_in_bounds")


def touches_wall(walls: np.ndarray, position: Array, radius: float) -> Array:
    """Whether a disc of radius under ½ overlaps a wall: its own cell, or one of three nearest."""
    inside = position - jnp.floor(position)
    toward = jnp.where(inside < 0.5, -1.0, 1.0)
    gap = jnp.minimum(inside, 1 - inside)
    across = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)
    cells = position + across * toward
    near = jnp.sum((across * gap) ** 2, axis=1) < radius**2
    return jnp.any(near & (cell_at(walls, cells[:, 0], cells[:, 1]) > 0))


def slide(walls: np.ndarray, position: Array, move: Array, radius: float) -> tuple[Array, Array]:
    """Move one axis at a time, dropping a part that would hit. Returns (position, blocked [2])."""
    blocked = []
    for axis in np.eye(2, dtype=np.float32):
        tried = position + axis * move
        blocked.append(touches_wall(walls, tried, radius))
        position = jnp.where(blocked[-1], position, tried)
    return position, jnp.stack(blocked)


def number_free_cells(walls: np.ndarray) -> np.ndarray:
    """A grid that numbers the free cells from 0, in reading order. Walls are −1."""
    return (np.cumsum(walls == 0).reshape(walls.shape) * (walls == 0) - 1).astype(np.int32)
