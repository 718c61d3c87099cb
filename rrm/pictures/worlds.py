"""Draws each task's hidden state. A task of your own can have a `draw(state)` method instead."""

import math
from functools import singledispatch
from typing import Any

import numpy as np
from PIL import Image

from rrm.envs import my_way_home, pointmaze
from rrm.envs.cartpole import PartialCartPole
from rrm.envs.clock import Clock
from rrm.envs.floor_plans import HOME
from rrm.envs.minigrid.task import MiniGrid
from rrm.envs.pocket_cube import PocketCube
from rrm.envs.rocksample import RockSample
from rrm.envs.tmaze import TMaze
from rrm.pictures.canvas import AGENT, BAD, GOOD, INK, PALE, Canvas
from rrm.pictures.minigrid import draw_grid

STICKERS = ["#009E73", "#0072B2", "#D55E00", "#E69F00", "#FFFFFF", "#F0E442"]


@singledispatch
def draw_world(task: Any, state: Any) -> Image.Image | None:
    if hasattr(task, "draw"):
        return Image.fromarray(np.asarray(task.draw(state), np.uint8))
    return None


draw_world.register(MiniGrid, draw_grid)


@draw_world.register
def _clock(task: Clock, state: Any) -> Image.Image:
    canvas, count = Canvas(10, 10), task.options.positions
    canvas.disc(5, 5, 3.6, None, PALE)
    for position in range(count):
        angle = math.tau * position / count
        x, y = 5 + 3.6 * math.sin(angle), 5 - 3.6 * math.cos(angle)
        here = position == state.position
        canvas.disc(x, y, min(0.9, 10 / count), AGENT if here else PALE)
        canvas.text(x, y, str(position + 1), "white" if here else INK)
    canvas.text(5, 4.5, f"move {state.time} of {task.options.horizon}")
    canvas.text(5, 5.5, f"sum mod {task.options.modulus} = {state.remainder}")
    return canvas.image


@draw_world.register
def _rocksample(task: RockSample, state: Any) -> Image.Image:
    size = task.options.size
    canvas = Canvas(size, size)
    for y, x in np.ndindex(size, size):
        canvas.cell(x, y, "#CFE8DC" if x == size - 1 else "white", PALE)
    for y, x, good in zip(task.rock_rows, task.rock_columns, state.good, strict=True):
        canvas.disc(x + 0.5, y + 0.5, 0.4, GOOD if good else None, GOOD if good else BAD)
    canvas.disc(state.column + 0.5, state.row + 0.5, 0.26, AGENT)
    return canvas.image


@draw_world.register
def _pointmaze(task: pointmaze.PointMaze, state: Any) -> Image.Image:
    canvas = Canvas.of_grid(np.where(task.walls[..., None], pointmaze.WALL, pointmaze.FLOOR))
    canvas.disc(state.goal[0], state.goal[1], task.options.goal_radius, tuple(pointmaze.GOAL))
    canvas.disc(state.position[0], state.position[1], 1.6 * task.options.radius, AGENT)
    side = task.options.view
    canvas.cell(state.position[0] - side / 2, state.position[1] - side / 2, None, AGENT, side)
    return canvas.image


@draw_world.register
def _my_way_home(task: my_way_home.MyWayHome, state: Any) -> Image.Image:
    canvas = Canvas.of_grid(np.where(task.grid[..., None], my_way_home.PALETTE[task.grid], 255))
    canvas.disc(HOME[0], HOME[1], 0.7, GOOD)
    for side in (-0.5, 0.5):
        angle = state.heading + side * task.camera.field_of_view
        canvas.line(state.position, state.position + 2.5 * np.array([np.cos(angle), np.sin(angle)]))
    canvas.disc(state.position[0], state.position[1], 0.55, INK)
    return canvas.image


@draw_world.register
def _tmaze(task: TMaze, state: Any) -> Image.Image:
    length = int(state.length)
    canvas = Canvas(length, 3)
    for x in range(length):
        canvas.cell(x, 1, PALE, "white")
    canvas.cell(0, 1, "#E69F00" if state.cue_up else "#CC79A7", "white")
    for y, rewarded in ((0, state.cue_up), (2, not state.cue_up)):
        canvas.cell(length - 1, y, GOOD if rewarded else BAD, "white")
    canvas.disc(state.cell + 0.5, 1.5, 0.3, AGENT)
    return canvas.image


@draw_world.register
def _cartpole(task: PartialCartPole, state: Any) -> Image.Image:
    canvas, body = Canvas(5.6, 3), state.body
    hinge = np.array([2.8 + body.x, 2.0])
    canvas.line((0.4, 2.4), (5.2, 2.4), PALE)
    canvas.cell(hinge[0] - 0.2, 2.0, AGENT, None, 0.4)
    canvas.line(hinge, hinge + 1.2 * np.array([np.sin(body.theta), -np.cos(body.theta)]))
    return canvas.image


@draw_world.register
def _cube(task: PocketCube, state: Any) -> Image.Image:
    canvas = Canvas(8.6, 6.4)
    # For each face: its corner in the net, and where its four stickers go within it.
    net = [
        ((1, 1), (0, 1, 2, 3)),
        ((3, 1), (1, 0, 3, 2)),
        ((2, 1), (0, 1, 2, 3)),
        ((0, 1), (1, 0, 3, 2)),
        ((1, 0), (2, 0, 3, 1)),
        ((1, 2), (0, 2, 1, 3)),
    ]
    for ((x, y), places), colours in zip(net, state.stickers.reshape(6, 4), strict=True):
        for place, colour in zip(places, colours, strict=True):
            canvas.cell(2.2 * x + place % 2, 2.2 * y + place // 2, STICKERS[colour], INK)
    return canvas.image
