"""A tile is MiniGrid's three indices: its kind, its colour and its state. A grid is [x, y, 3]."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from rrm.core.types import Array

UNSEEN, EMPTY, WALL, DOOR, KEY, BALL, BOX, GOAL = 0, 1, 2, 4, 5, 6, 7, 8
COLOURS = RED, GREEN, BLUE, PURPLE, YELLOW, GREY = range(6)
OPEN, CLOSED, LOCKED = range(3)  # whatever is no door counts as open
HEADINGS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]], np.int32)  # east, south, west, north

NOTHING = np.array([EMPTY, 0, 0], np.uint8)
GREY_WALL = np.array([WALL, GREY, 0], np.uint8)
GREEN_GOAL = np.array([GOAL, GREEN, 0], np.uint8)

# The index that each plane of a one-hot tile marks, and its value there.
PLANES = [
    *((0, kind) for kind in (EMPTY, WALL, DOOR, KEY, BALL, BOX, GOAL)),
    *((1, colour) for colour in COLOURS),
    *((2, state) for state in (CLOSED, LOCKED)),
]


def tile(kind: Any, colour: Any, state: Any = OPEN) -> Array:
    return jnp.stack(jnp.broadcast_arrays(kind, colour, state), -1).astype(jnp.uint8)


def one_hot(tiles: Array) -> Array:
    """Turn [..., 3] into [..., planes]. Only doors and what can be carried show a colour."""
    kind, colour, state = (tiles[..., index : index + 1] for index in range(3))
    index, value = np.array(PLANES, np.uint8).T
    coloured = (kind >= DOOR) & (kind <= BOX)
    marked = jnp.where(index == 0, kind, jnp.where(index == 1, colour, state)) == value
    return (marked & (coloured | (index != 1))).astype(jnp.float32)
