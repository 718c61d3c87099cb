"""A 2×2×2 cube, seen one face at a time.

Faces are numbered front, back, right, left, up, down. Actions 2f and 2f + 1 turn face f
clockwise and anticlockwise; 12 to 15 move the camera right, left, up and down. Faces are named
from the camera, so moving it is the same as rotating the whole cube.
"""

from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from pydantic import Field

from rrm.config.schemas.base import Count, EnvOptions
from rrm.core.types import Array
from rrm.envs.task import Task

NORMALS = np.array([(0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
NUM_TURNS = 12
SOLVED = np.arange(6, dtype=np.int32).repeat(4)


class PocketCubeOptions(EnvOptions):
    scramble: Annotated[int, Field(ge=1, le=1000)] = 5
    """Random quarter turns applied to the solved cube."""
    max_steps: Count = 100
    """Ticks after which an episode is truncated."""


def _sticker_centres() -> np.ndarray:
    """[24, 3], face by face. The front face is in reading order."""
    corners = np.array([(x, y, z) for y in (1, -1) for x in (-1, 1) for z in (1, -1)])
    return np.concatenate([corners[corners @ normal > 0] + normal for normal in NORMALS])


def _quarter_turn(axis: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """The permutation that turns the `moved` stickers clockwise, looking down on `axis`."""
    centres = _sticker_centres()
    sources = np.cross(axis, centres) + np.outer(centres @ axis, axis)
    sources = np.where(moved[:, None], sources, centres)
    return (sources[:, None] == centres[None]).all(-1).argmax(-1)


def _moves() -> np.ndarray:
    """[16, 24]: a move takes `stickers` to `stickers[move]`."""
    centres = _sticker_centres()
    turns = [_quarter_turn(way * face, centres @ face > 0) for face in NORMALS for way in (1, -1)]
    views = [_quarter_turn(np.cross(NORMALS[0], face), np.ones(24, bool)) for face in NORMALS[2:]]
    return np.stack(turns + views).astype(np.int32)


MOVES = _moves()


class CubeState(struct.PyTreeNode):
    time: Array
    stickers: Array  # [24] colours


def is_solved(stickers: Array) -> Array:
    faces = stickers.reshape(6, 4)
    return jnp.all(faces == faces[:, :1])


class PocketCube(Task):
    Options = PocketCubeOptions

    def begin(self, key: Array) -> CubeState:
        def scramble(attempt: tuple[Array, Array]) -> tuple[Array, Array]:
            key, turn_key = jax.random.split(attempt[0])
            turns = jax.random.choice(turn_key, MOVES[:NUM_TURNS], (self.options.scramble,))
            return key, jax.lax.scan(lambda cube, turn: (cube[turn], None), attempt[1], turns)[0]

        solved = (key, jnp.asarray(SOLVED))
        _, stickers = jax.lax.while_loop(lambda attempt: is_solved(attempt[1]), scramble, solved)
        return CubeState(jnp.int32(0), stickers)

    def advance(
        self, key: Array, state: CubeState, action: Array
    ) -> tuple[CubeState, Array, Array]:
        stickers = state.stickers[jnp.asarray(MOVES)[action]]
        solved = is_solved(stickers)
        return CubeState(state.time + 1, stickers), solved, solved

    def view(self, state: CubeState) -> Array:
        return jax.nn.one_hot(state.stickers[:4], 6).ravel()

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(len(MOVES))

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (24,))
