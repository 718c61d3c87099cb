"""T-maze: remember a cue along a corridor, and turn its way at the junction."""

import math
from typing import Annotated

import jax
import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from pydantic import Field

from rrm.config.schemas.base import EnvOptions
from rrm.core.types import Array, Metrics, where
from rrm.envs.task import Task

UP, RIGHT, DOWN, LEFT = range(4)
CORRIDOR, JUNCTION, CUE_UP, CUE_DOWN = range(4)


class TMazeOptions(EnvOptions):
    length: Annotated[int, Field(ge=2, le=100_000)] = 16
    """Cells from the cue to the junction, both included."""
    active: bool = False
    """Start one cell past the cue and move freely, instead of being carried forward."""
    continual: bool = False
    """A turn leads back to the start with a new cue, and no episode ends."""
    random_length: bool = False
    """Draw each trial's length from 2 to `length`."""

    @property
    def full_stack(self) -> int:
        return self.length


class TMazeState(struct.PyTreeNode):
    time: Array
    cell: Array  # 0 is the cue, and length − 1 the junction
    cue_up: Array
    length: Array


class TMaze(Task):
    Options = TMazeOptions

    def __init__(self, options: TMazeOptions) -> None:
        super().__init__(options)
        self.num_hidden_states = 2 * options.length

    @property
    def default_params(self) -> EnvParams:
        if self.options.continual:
            return super().default_params
        return EnvParams(max_steps_in_episode=self.options.length + 1 + self.options.active)

    def best_score(self, metric: str) -> float:
        options = self.options
        if options.repeat > 1:
            return math.nan
        length = (2 + options.length) / 2 if options.random_length else options.length
        best = {"return": 1.0, "reward_per_step": 1 / (length + options.active)}
        return best.get(metric, math.nan)

    def begin(self, key: Array) -> TMazeState:
        cue_key, length_key = jax.random.split(key)
        length = jnp.int32(self.options.length)
        if self.options.random_length:
            length = jax.random.randint(length_key, (), 2, length + 1)
        cell = jnp.int32(self.options.active)
        return TMazeState(jnp.int32(0), cell, jax.random.bernoulli(cue_key), length)

    def advance(
        self, key: Array, state: TMazeState, action: Array
    ) -> tuple[TMazeState, Array, Array]:
        turned = state.cell == state.length - 1
        move: Array | int = 1
        if self.options.active:
            move = jnp.int32(action == RIGHT) - (action == LEFT)
            turned &= move == 0
        went_up = (action == UP) | (action == RIGHT)
        reward = turned * jnp.where(went_up == state.cue_up, 1.0, -1.0)
        cell = jnp.clip(state.cell + move, 0, state.length - 1)
        state = state.replace(time=state.time + 1, cell=cell)
        if self.options.continual:
            return where(turned, self.begin(key), state), reward, jnp.bool_(False)
        return state, reward, turned

    def is_truncated(self, state: TMazeState, params: EnvParams) -> Array:
        if self.options.continual:
            return jnp.bool_(False)
        return state.time >= params.max_steps_in_episode - (self.options.length - state.length)

    def view(self, state: TMazeState) -> Array:
        place = jnp.where(state.cell == state.length - 1, JUNCTION, CORRIDOR)
        return jax.nn.one_hot(jnp.where(state.cell == 0, _cue(state), place), 4)

    def hidden_state(self, state: TMazeState) -> Array:
        return 2 * state.cell + state.cue_up

    def diagnostics(self, state: TMazeState, seen: Array) -> Metrics:
        return {"cue_missing": 1 - jnp.max(seen * jax.nn.one_hot(_cue(state), 4))}

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(4)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (4,))


def _cue(state: TMazeState) -> Array:
    return jnp.where(state.cue_up, CUE_UP, CUE_DOWN)
