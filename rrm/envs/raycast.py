"""A first-person renderer for grid worlds: one exact ray per image column."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from rrm.core.types import Array
from rrm.envs.walls import cell_at

CEILING, FLOOR, SPRITE = np.array([[35, 35, 45], [85, 80, 70], [40, 255, 60]], np.uint8)
SPRITE_RADIUS = 0.3
FOG = 0.12  # brightness is 1 / (1 + FOG · depth)


def cast(grid: np.ndarray, origin: Array, rays: Array) -> tuple[Array, Array]:
    """For rays [2, W]: t at which origin + t · ray first enters a wall, and that wall's entry.

    A ray enters each cell across a vertical or a horizontal grid line. All its crossings are
    tested at once, which is a grid traversal without the serial loop.
    """
    t_x, wall_x = _first_wall_across_columns(grid, origin, rays)
    t_y, wall_y = _first_wall_across_columns(grid.T, origin[::-1], rays[::-1])
    return jnp.minimum(t_x, t_y), jnp.where(t_x < t_y, wall_x, wall_y)


def _first_wall_across_columns(grid: np.ndarray, origin: Array, rays: Array) -> tuple[Array, Array]:
    height, width = grid.shape
    assert height <= 32, "each column of the grid must fit a 32-bit word"
    # Testing a bit vectorises, where looking a cell up would not.
    words = np.sum((grid > 0) << np.arange(height)[:, None], axis=0).astype(np.uint32)[:, None]
    along = jnp.where(jnp.abs(rays[0]) < 1e-9, 1e-9, rays[0])

    t = (jnp.arange(1.0, width)[:, None] - origin[0]) * (1 / along)
    row = jnp.clip(origin[1] + t * rays[1], 0, height - 1).astype(jnp.int32).astype(jnp.uint32)
    solid = (jnp.where(along > 0, words[1:], words[:-1]) >> row) & 1
    hits = jnp.where((t >= 0) & (solid > 0), jnp.abs(t), jnp.inf)
    # Floats from 0 up are ordered as their bits are, and only a minimum of integers vectorises.
    t = hits.view(jnp.int32).min(0).view(jnp.float32)
    beyond = origin[0] + t * along + 0.5 * jnp.sign(along)
    return t, cell_at(grid, beyond, origin[1] + t * rays[1])


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    field_of_view: float  # radians

    def render(
        self, grid: np.ndarray, palette: np.ndarray, position: Array, heading: Array, sprite: Array
    ) -> Array:
        """[H, W, 3] bytes. Walls are one cell high, and fill the image from one cell away."""
        ahead = jnp.stack([jnp.cos(heading), jnp.sin(heading)])
        right = jnp.stack([-ahead[1], ahead[0]])
        columns = _centres(self.width) * 2 * np.tan(self.field_of_view / 2)
        rows = _centres(self.height)[:, None]
        # Rays end on a plane one unit ahead, so t is depth and walls don't bulge.
        depth, wall = cast(grid, position, ahead[:, None] + right[:, None] * columns)
        colour = (jnp.asarray(palette)[wall] / (1 + FOG * depth[:, None])).astype(jnp.uint8)
        # A far wall still covers the middle rows, or a short image would show nothing of it.
        on_wall = np.abs(rows) <= jnp.maximum(0.5 / depth, 0.51 / self.height)

        sprite_depth = jnp.sum((sprite - position) * ahead)
        aside = columns * sprite_depth - jnp.sum((sprite - position) * right)
        above = np.maximum(np.abs(rows) - 0.5 / self.height, 0) * sprite_depth
        visible = (sprite_depth > 0) & (sprite_depth < depth)
        on_sprite = visible & (aside**2 + above**2 <= SPRITE_RADIUS**2)

        background = np.where(rows[..., None] < 0, CEILING, FLOOR)
        scene = jnp.where(on_wall[..., None], colour, background)
        return jnp.where(on_sprite[..., None], SPRITE, scene)


def _centres(pixels: int) -> np.ndarray:
    return ((np.arange(pixels) + 0.5) / pixels - 0.5).astype(np.float32)
