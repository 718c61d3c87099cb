"""Puts the world beside what the agent sees."""

from typing import Any

import jax
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from rrm.envs.minigrid.task import MiniGrid
from rrm.envs.stacking import FrameStack
from rrm.envs.task import Task, Wrapper
from rrm.pictures.canvas import INK
from rrm.pictures.minigrid import draw_sight
from rrm.pictures.worlds import draw_world
from rrm.training.experiment import seed_key

SIDE, MARGIN, HEADING = 300, 12, 28
ZERO, POSITIVE, NEGATIVE = np.array([[235, 235, 235], [0, 114, 178], [213, 94, 0]])


def _draw_view(obs: np.ndarray, stacked: bool) -> Image.Image:
    """An image as it is. Anything else as cells, blue if positive; a stack has a row per slot."""
    slots = obs if stacked else obs[None]
    if slots.dtype == np.uint8 and slots.ndim == 4 and slots.shape[-1] == 3:
        image = Image.fromarray(np.concatenate(list(slots), axis=1))
        return ImageOps.contain(image, (SIDE, SIDE), Image.Resampling.NEAREST)
    if slots.ndim == 4:  # planes, as in MinAtar: each gets a shade
        shades = np.linspace(1, -1, slots.shape[-1] // 2 * 2 + 2)[: slots.shape[-1]]
        slots = np.sum((slots != 0) * shades, -1)
    values = slots.reshape(-1, slots.shape[-1]).astype(float)
    if len(values) == 1 and values.size > 12:
        values = np.append(values, [np.nan] * (-values.size % 11)).reshape(-1, 11)
    strength = np.clip(np.abs(values), 0, 1)[..., None]
    colours = ZERO + strength * (np.where(values[..., None] > 0, POSITIVE, NEGATIVE) - ZERO)
    cell = max(min(SIDE // max(values.shape), 60), 1)
    pixels = np.nan_to_num(colours, nan=255).astype(np.uint8).repeat(cell, 0).repeat(cell, 1)
    if cell > 8:
        pixels[::cell] = pixels[:, ::cell] = 255
    return Image.fromarray(pixels)


def panels(task: Task, state: Any, obs: Any) -> dict[str, Image.Image]:
    stacked = isinstance(task, FrameStack)
    while isinstance(task, Wrapper):
        task, state = task.inner, task.unwrap(state)
    state = jax.tree.map(np.asarray, state)
    if isinstance(task, MiniGrid) and not stacked:
        seen = draw_sight(task, state)
    else:
        seen = _draw_view(np.asarray(obs), stacked)
    world = draw_world(task, state)
    view = {"Stack, oldest first" if stacked else "Observation": seen}
    return view if world is None else {"World": world} | view


def side_by_side(pictures: dict[str, Image.Image]) -> Image.Image:
    size = (len(pictures) * (SIDE + MARGIN) + MARGIN, HEADING + SIDE + MARGIN)
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for place, (title, picture) in enumerate(pictures.items()):
        middle = MARGIN + place * (SIDE + MARGIN) + SIDE // 2
        if max(picture.size) > SIDE:
            picture = ImageOps.contain(picture, (SIDE, SIDE), Image.Resampling.LANCZOS)
        elif max(picture.size) < SIDE // 3:
            picture = ImageOps.contain(picture, (SIDE, SIDE), Image.Resampling.NEAREST)
        pen.text((middle, HEADING // 2), title, INK, font, "mm")
        sheet.paste(picture, (middle - picture.width // 2, HEADING + (SIDE - picture.height) // 2))
    return sheet


def portrait(task: Task) -> Image.Image:
    """The task at the start of an episode: of a few, the one with the most to see."""
    starts = (task.reset(seed_key(seed), task.default_params) for seed in range(16))
    obs, state = max(starts, key=lambda start: len(np.unique(np.asarray(start[0]))))
    return side_by_side(panels(task, state, obs))
