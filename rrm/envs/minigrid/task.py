"""The rules that all of MiniGrid's tasks share."""

import math
from typing import Any, ClassVar, Literal

import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces

from rrm.config.schemas.base import Count, EnvOptions
from rrm.core.types import Array
from rrm.envs.minigrid import tiles
from rrm.envs.minigrid.sight import seen_tiles
from rrm.envs.task import Task

ACTIONS = LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE, DONE = range(7)
LOADS = 3  # nothing, a key, or something else


class MiniGridOptions(EnvOptions):
    max_steps: Count | None = None
    """Steps until an episode is truncated. By default, MiniGrid's limit for a task of this size."""
    view_size: Literal[3, 5, 7, 9, 11] = 7
    """Side of the square that the agent sees."""
    tiles: Literal["indices", "one-hot"] = "indices"
    """A tile is MiniGrid's three indices, or 15 planes that mark the same."""


class MiniGridState(struct.PyTreeNode):
    grid: Array
    position: Array  # x, y
    heading: Array
    carried: Array
    time: Array

    @classmethod
    def first(cls, grid: Array, position: Array, heading: Any) -> "MiniGridState":
        nothing = jnp.asarray(tiles.NOTHING)
        return cls(grid, jnp.int32(position), jnp.int32(heading), nothing, jnp.int32(0))


class MiniGrid(Task):
    """A family gives its `shape`, its `usual_steps` and `begin`, and may have other endings."""

    best_score_is_exact = False
    slow_to_begin = True
    can_carry: ClassVar[bool] = True

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.num_hidden_states = math.prod(self.shape) * LOADS * 2

    @property
    def shape(self) -> tuple[int, int]:
        """Return the grid's width and height."""
        return self.options.size, self.options.size

    @property
    def usual_steps(self) -> int:
        raise NotImplementedError

    def ending(self, state: MiniGridState) -> tuple[Array, Array]:
        """Return whether the episode is over, and whether it is won."""
        on_goal = state.grid[*state.position, 0] == tiles.GOAL
        return on_goal, on_goal

    @property
    def default_params(self) -> EnvParams:
        return EnvParams(max_steps_in_episode=self.options.max_steps or self.usual_steps)

    def best_score(self, metric: str) -> float:
        """Return a bound: no episode pays as much as 1."""
        return math.nan if metric == "reward_per_step" else 1.0

    def advance(self, key: Array, state: MiniGridState, action: Array) -> tuple[Any, Array, Array]:
        ahead = state.position + jnp.asarray(tiles.HEADINGS)[state.heading]
        front, carried = state.grid[*ahead], state.carried
        kind, colour, door = front
        walkable = (kind == tiles.EMPTY) | (kind == tiles.GOAL) | (kind == tiles.DOOR)
        moves = (action == FORWARD) & walkable & (door == tiles.OPEN)

        portable = self.can_carry & (kind >= tiles.KEY) & (kind <= tiles.BOX)
        takes = (action == PICK_UP) & portable & (carried[0] == tiles.EMPTY)
        swaps = takes | ((action == DROP) & (kind == tiles.EMPTY))
        has_key = (carried[0] == tiles.KEY) & (carried[1] == colour)
        swings = (action == TOGGLE) & (kind == tiles.DOOR) & ((door != tiles.LOCKED) | has_key)
        swung = tiles.tile(kind, colour, jnp.where(door == tiles.OPEN, tiles.CLOSED, tiles.OPEN))
        breaks = (action == TOGGLE) & (kind == tiles.BOX)
        left = jnp.where(swings, swung, jnp.where(breaks, tiles.NOTHING, front))

        state = MiniGridState(
            grid=state.grid.at[*ahead].set(jnp.where(swaps, carried, left)),
            position=jnp.where(moves, ahead, state.position),
            heading=(state.heading + (action == RIGHT) - (action == LEFT)) % 4,
            carried=jnp.where(swaps, front, carried),
            time=state.time + 1,
        )
        over, won = self.ending(state)
        return state, won * (1 - 0.9 * state.time / self.default_params.max_steps_in_episode), over

    def view(self, state: MiniGridState) -> Array:
        side = self.options.view_size
        seen = seen_tiles(state.grid, state.position, state.heading, state.carried, side)
        # As bytes they would be taken for a picture.
        return tiles.one_hot(seen) if self.options.tiles == "one-hot" else seen.astype(jnp.float32)

    def hidden_state(self, state: MiniGridState) -> Array:
        """Number the agent's cell, what it carries, and whether a door is still locked."""
        load = jnp.int32(state.carried[0] != tiles.EMPTY) + (state.carried[0] == tiles.KEY)
        cell = state.position[0] * self.shape[1] + state.position[1]
        return (cell * LOADS + load) * 2 + jnp.any(state.grid[..., 2] == tiles.LOCKED)

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(len(ACTIONS))

    def observation_space(self, params: EnvParams) -> spaces.Box:
        side = self.options.view_size
        depth, most = (len(tiles.PLANES), 1) if self.options.tiles == "one-hot" else (3, tiles.GOAL)
        return spaces.Box(0, most, (side, side, depth), jnp.float32)
