"""PointMaze: roll a ball to a hidden goal, seeing only a small top-down crop.

The layouts are D4RL's (Fu et al., 2020) and the physical constants Pointax's (Radji, 2025).
"""

from typing import Annotated, Literal, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from pydantic import Field, model_validator

from rrm.config.schemas.base import Count, Discount, EnvOptions, Fraction, Natural, Positive
from rrm.core.types import Array
from rrm.envs.floor_plans import START, point_maze
from rrm.envs.shortest_paths import distances, path_return
from rrm.envs.task import Task
from rrm.envs.walls import cell_at, number_free_cells, slide

FLOOR, WALL, GOAL = np.array([[235, 235, 235], [50, 50, 60], [220, 30, 30]], np.uint8)


class PointMazeOptions(EnvOptions):
    gamma: Discount = 0.999
    """Discount per tick. At 0.99, reaching the goal would be worth almost nothing."""
    layout: Literal["u", "medium", "large"] = "large"
    """One of D4RL's mazes."""
    rooms: Annotated[int, Field(ge=0, le=64)] = 0
    """In place of `layout`, a generated maze with this many rooms a side. 0 keeps the layout."""
    layout_seed: Natural = 0
    """Chooses the generated maze. Every method and training seed gets the same one."""
    far: Fraction = 0.5
    """Goals are at least this share of the longest path from the start."""
    pixels: Annotated[int, Field(ge=2, le=256)] = 10
    """Side of the image."""
    view: Positive = 3.0
    """Cells that the image spans."""
    radius: Annotated[float, Field(gt=0, le=0.25)] = 0.1
    """Radius of the ball."""
    acceleration: Positive = 100.0
    """Acceleration at an action of 1."""
    dt: Positive = 0.01
    """Duration of a tick."""
    max_speed: Positive = 5.0
    """Speed limit along each axis."""
    jitter: Annotated[float, Field(ge=0, le=0.25)] = 0.25
    """Largest offset of the start and the goal from their cells' centres."""
    goal_radius: Positive = 0.45
    """Distance within which the goal is reached."""
    max_steps: Count = 1000
    """Ticks after which an episode is truncated."""

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if self.max_speed * self.dt > 0.5:
            raise ValueError("max_speed × dt must be at most 0.5, or the ball could jump a wall")
        if self.rooms == 1:
            raise ValueError("rooms must be at least 2, or 0 for a fixed layout")
        return self


class PointMazeState(struct.PyTreeNode):
    time: Array
    position: Array
    velocity: Array
    goal: Array


class PointMaze(Task):
    Options = PointMazeOptions
    best_score_is_exact = False

    def __init__(self, options: PointMazeOptions) -> None:
        super().__init__(options)
        self.walls, self.goal_cells = point_maze(
            options.layout, options.rooms, options.layout_seed, options.far
        )
        # Coverage tells places apart at half a cell.
        self.places = number_free_cells(self.walls.repeat(2, 0).repeat(2, 1))
        self.num_hidden_states = int(self.places.max()) + 1

    def best_score(self, metric: str) -> float:
        """Return what the shortest path earns. Each axis has its own speed limit."""
        if not metric.endswith("return"):
            return np.nan
        options = self.options
        lengths = distances(self.walls, START, self.goal_cells, np.inf)
        ticks = (lengths - options.goal_radius) / (options.max_speed * options.dt)
        return path_return(ticks, options.gamma if metric == "discounted_return" else 1)

    def begin(self, key: Array) -> PointMazeState:
        cell_key, jitter_key = jax.random.split(key)
        reach = self.options.jitter
        offsets = 0.5 + jax.random.uniform(jitter_key, (2, 2), minval=-reach, maxval=reach)
        goal = jax.random.choice(cell_key, self.goal_cells) + offsets[1]
        return PointMazeState(jnp.int32(0), jnp.array(START) + offsets[0], jnp.zeros(2), goal)

    def advance(
        self, key: Array, state: PointMazeState, action: Array
    ) -> tuple[PointMazeState, Array, Array]:
        options = self.options
        push = jnp.clip(action, -1.0, 1.0) * options.acceleration * options.dt
        velocity = jnp.clip(state.velocity + push, -options.max_speed, options.max_speed)
        position, blocked = slide(self.walls, state.position, velocity * options.dt, options.radius)
        arrived = jnp.sum((position - state.goal) ** 2) <= options.goal_radius**2
        velocity = jnp.where(blocked, 0.0, velocity)
        return PointMazeState(state.time + 1, position, velocity, state.goal), arrived, arrived

    def view(self, state: PointMazeState) -> Array:
        pixels = self.options.pixels
        offsets = ((np.arange(pixels) + 0.5) / pixels - 0.5) * self.options.view
        x, y = state.position[0] + offsets, state.position[1] + offsets
        rows = jnp.take(self.walls > 0, y.astype(jnp.int32), 0, mode="clip")
        wall = jnp.take(rows, x.astype(jnp.int32), 1, mode="clip")
        squares = (x - state.goal[0]) ** 2 + (y[:, None] - state.goal[1]) ** 2
        goal = squares <= self.options.goal_radius**2
        return jnp.where(wall[..., None], WALL, jnp.where(goal[..., None], GOAL, FLOOR))

    def hidden_state(self, state: PointMazeState) -> Array:
        return cell_at(self.places, 2 * state.position[0], 2 * state.position[1])

    def action_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (2,))

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0, 255, (self.options.pixels, self.options.pixels, 3), jnp.uint8)
