"""My Way Home: find a fixed goal in a first-person maze, from one of 17 starts.

The floor plan is ViZDoom's (Wydmuch et al., 2019), and the constants JAXenstein's (Tao and
Konidaris, 2026).
"""

import math
from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from pydantic import Field, field_validator

from rrm.config.schemas.base import Count, Discount, EnvOptions, Natural, Positive
from rrm.core.types import Array
from rrm.envs.floor_plans import HOME, SPAWN_CELLS, floor_plan, walks_home
from rrm.envs.raycast import Camera
from rrm.envs.shortest_paths import distances, path_return
from rrm.envs.task import Task
from rrm.envs.walls import cell_at, number_free_cells, slide

TURN_LEFT, TURN_RIGHT, FORWARD, BACKWARD = range(4)
BODY_RADIUS = 0.1
# By grid entry: free space, corridor walls, then each room's walls.
PALETTE = np.array(
    [
        *[(0, 0, 0), (170, 170, 170), (230, 60, 50), (60, 110, 240), (240, 220, 60)],
        *[(190, 70, 220), (60, 220, 220), (250, 150, 40), (250, 160, 200), (20, 130, 90)],
    ],
    np.float32,
)


class MyWayHomeOptions(EnvOptions):
    gamma: Discount = 0.999
    """Discount per tick."""
    width: Annotated[int, Field(ge=1, le=1024)] = 64
    """Image columns, one ray each."""
    height: Annotated[int, Field(ge=1, le=1024)] = 64
    """Image rows."""
    field_of_view: Annotated[float, Field(gt=0, lt=180)] = 60.0
    """Horizontal, in degrees."""
    turn: Annotated[float, Field(gt=0, le=180)] = 15.0
    """Degrees turned in a tick."""
    move: Annotated[float, Field(gt=0, le=0.5)] = 0.15
    """Cells moved in a tick."""
    goal_radius: Positive = 0.35
    """Distance within which the goal is reached."""
    tick_cost: Annotated[float, Field(ge=0)] = 0.0001
    """Subtracted from the reward on every tick."""
    backward: bool = True
    """Offer a fourth action that walks backward."""
    random_heading: bool = False
    """Start facing anywhere, as in ViZDoom, instead of east."""
    nearest: Natural = 0
    """Use only the starts that are at least this many cells' walk from the goal."""
    colorless: bool = False
    """Paint all walls alike."""
    max_steps: Count = 2100
    """Ticks after which an episode is truncated."""

    @field_validator("nearest")
    @classmethod
    def _some_start_is_left(cls, nearest: int) -> int:
        if nearest > (farthest := walks_home().max()):
            raise ValueError(f"should be at most {farthest}, the farthest start's walk")
        return nearest


class MyWayHomeState(struct.PyTreeNode):
    time: Array
    position: Array
    heading: Array  # radians clockwise from east, since y points down


class MyWayHome(Task):
    Options = MyWayHomeOptions
    best_score_is_exact = False

    def __init__(self, options: MyWayHomeOptions) -> None:
        super().__init__(options)
        self.grid = floor_plan(options.colorless)
        self.starts = SPAWN_CELLS[walks_home() >= options.nearest]
        self.camera = Camera(options.width, options.height, math.radians(options.field_of_view))
        self.places = number_free_cells(self.grid)
        self.num_hidden_states = int(self.places.max()) + 1

    def best_score(self, metric: str) -> float:
        """Return what the shortest path earns."""
        if not metric.endswith("return"):
            return np.nan
        options = self.options
        lengths = distances(self.grid, HOME.astype(int), self.starts, 2)
        gamma = options.gamma if metric == "discounted_return" else 1
        return path_return((lengths - options.goal_radius) / options.move, gamma, options.tick_cost)

    def begin(self, key: Array) -> MyWayHomeState:
        cell_key, heading_key = jax.random.split(key)
        widest = math.tau if self.options.random_heading else 0.0
        position = jax.random.choice(cell_key, self.starts) + jnp.float32(0.5)
        return MyWayHomeState(jnp.int32(0), position, widest * jax.random.uniform(heading_key))

    def advance(
        self, key: Array, state: MyWayHomeState, action: Array
    ) -> tuple[MyWayHomeState, Array, Array]:
        options = self.options
        turn = jnp.float32(action == TURN_RIGHT) - (action == TURN_LEFT)
        walk = jnp.float32(action == FORWARD) - (action == BACKWARD)
        heading = (state.heading + turn * math.radians(options.turn)) % math.tau
        move = walk * options.move * jnp.stack([jnp.cos(heading), jnp.sin(heading)])
        position, _ = slide(self.grid, state.position, move, BODY_RADIUS)
        home = jnp.sum((position - HOME) ** 2) <= options.goal_radius**2
        return MyWayHomeState(state.time + 1, position, heading), home - options.tick_cost, home

    def view(self, state: MyWayHomeState) -> Array:
        goal = jnp.asarray(HOME)
        return self.camera.render(self.grid, PALETTE, state.position, state.heading, goal)

    def hidden_state(self, state: MyWayHomeState) -> Array:
        return cell_at(self.places, state.position[0], state.position[1])

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(4 if self.options.backward else 3)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0, 255, (self.options.height, self.options.width, 3), jnp.uint8)
