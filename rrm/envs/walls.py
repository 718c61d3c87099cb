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


def path_lengths(walls: np.ndarray, start: tuple[int, int]) -> dict[tuple[int, int], int]:
    """Moves from `start` to each free cell (x, y), by breadth-first search."""
    lengths, queue = {start: 0}, [start]
    for x, y in queue:
        for cell in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if not walls[cell[1], cell[0]] and cell not in lengths:
                lengths[cell] = lengths[x, y] + 1
                queue.append(cell)
    return lengths


def carve(rooms: int, seed: int, opened: float = 0.15) -> np.ndarray:
    """A square maze of 2 · rooms + 1 cells a side, carved depth first. Then a share of the walls
    that are left between rooms is `opened`, which makes loops."""
    # RandomState's stream is frozen across NumPy versions, so a maze never changes.
    random, walls = np.random.RandomState(seed), np.ones((2 * rooms + 1,) * 2, np.int32)
    walls[1, 1], trail = 0, [(1, 1)]
    while trail:
        x, y = trail[-1]
        near = ((x + 2, y), (x - 2, y), (x, y + 2), (x, y - 2))
        closed = [
            (a, b) for a, b in near if 0 < min(a, b) <= max(a, b) < len(walls) and walls[b, a]
        ]
        if closed:
            a, b = closed[random.randint(len(closed))]
            walls[b, a] = walls[(y + b) // 2, (x + a) // 2] = 0
            trail.append((a, b))
        else:
            trail.pop()
    inner = np.argwhere(walls[1:-1, 1:-1]) + 1
    between = inner[inner.sum(1) % 2 == 1]
    walls[*random.permutation(between)[: round(opened * len(between))].T] = 0
    return walls
