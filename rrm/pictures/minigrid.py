"""Draws MiniGrid's tiles: the whole grid with what the agent sees lit, and that view alone."""

from typing import Any

import jax
import numpy as np
from PIL import Image

from rrm.envs.minigrid import tiles
from rrm.envs.minigrid.sight import cells_in_view, seen_tiles
from rrm.envs.minigrid.task import MiniGrid, MiniGridState
from rrm.pictures.canvas import INK, PALE, Canvas

PAINTS = ["#D55E00", "#009E73", "#0072B2", "#8E2FBF", "#E6B800", "#777777"]  # by colour
WALL, SHADOW, LIGHT = "#AAAAAA", "#444444", "#FFF3C4"
NORTH = 3


@jax.jit(static_argnums=1)
def _sight(state: MiniGridState, side: int) -> Any:
    seen = seen_tiles(state.grid, state.position, state.heading, state.carried, side)
    return seen, cells_in_view(state.position, state.heading, side)


def _draw_thing(canvas: Canvas, x: float, y: float, tile: np.ndarray, side: float = 1) -> None:
    kind, paint, state = tile[0], PAINTS[tile[1]], tile[2]
    middle = x + side / 2
    if kind in (tiles.UNSEEN, tiles.WALL, tiles.GOAL):
        canvas.cell(x, y, {tiles.UNSEEN: SHADOW, tiles.WALL: WALL}.get(kind, paint))
    elif kind == tiles.DOOR:
        canvas.cell(x, y, paint)
        if state == tiles.OPEN:
            canvas.cell(x + 0.12, y + 0.12, "white", None, 0.76)
        else:
            canvas.disc(middle, y + 0.5, 0.15, INK if state == tiles.LOCKED else "white")
    elif kind == tiles.KEY:
        canvas.disc(middle, y + 0.3 * side, 0.22 * side, paint)
        for across, down in ((0.42, 0.45), (0.42, 0.6), (0.42, 0.75), (0.57, 0.75)):
            canvas.cell(x + across * side, y + down * side, paint, None, 0.16 * side)
    elif kind == tiles.BALL:
        canvas.disc(middle, y + side / 2, 0.35 * side, paint)
    elif kind == tiles.BOX:
        canvas.cell(x + 0.18 * side, y + 0.18 * side, paint, INK, 0.64 * side)


def _draw(grid: np.ndarray, lit: set[tuple[int, int]], agent: MiniGridState) -> Image.Image:
    canvas = Canvas(*grid.shape[:2])
    for x, y in np.ndindex(grid.shape[:2]):
        canvas.cell(x, y, LIGHT if (x, y) in lit else "white", PALE)
        _draw_thing(canvas, x, y, grid[x, y])
    centre, ahead = np.asarray(agent.position) + 0.5, 0.42 * tiles.HEADINGS[agent.heading]
    aside = np.array([-ahead[1], ahead[0]])
    canvas.polygon([centre + ahead, centre - ahead + aside, centre - ahead - aside], INK)
    left, top = centre - 0.3 - ahead / 3
    _draw_thing(canvas, left, top, np.asarray(agent.carried), 0.6)
    return canvas.image


def draw_grid(task: MiniGrid, state: MiniGridState) -> Image.Image:
    seen, (x, y) = jax.device_get(_sight(state, task.options.view_size))
    lit = seen[..., 0] != tiles.UNSEEN
    return _draw(np.asarray(state.grid), set(zip(x[lit], y[lit], strict=True)), state)


def draw_sight(task: MiniGrid, state: MiniGridState) -> Image.Image:
    side = task.options.view_size
    seen, own = np.array(_sight(state, side)[0]), (side // 2, side - 1)
    seen[own] = tiles.NOTHING  # what the agent carries is drawn on top of it
    return _draw(seen, set(), state.replace(position=own, heading=NORTH))
