"""RockSample (Smith and Simmons, 2004), with the observations of the POBAX benchmark."""

from typing import Annotated, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from pydantic import Field, model_validator

from rrm.config.schemas.base import Count, EnvOptions, Natural, Positive
from rrm.core.types import Array
from rrm.envs.task import Task

NORTH, EAST, SOUTH, WEST, SAMPLE, FIRST_CHECK = range(6)
PRIZE = 10.0


class RockSampleOptions(EnvOptions):
    size: Annotated[int, Field(ge=2, le=32)] = 11
    """Side of the grid."""
    rocks: Annotated[int, Field(ge=1, le=16)] = 11
    """Number of rocks."""
    layout_seed: Natural = 0
    """Places the rocks. Every method and training seed gets the same layout."""
    half_efficiency: Positive = 20.0
    """Distance at which a check is right three times in four."""
    max_steps: Count = 1000
    """Ticks after which an episode is truncated."""

    @model_validator(mode="after")
    def _rocks_fit(self) -> Self:
        cells = self.size * (self.size - 1)
        if self.rocks > cells:
            raise ValueError(f"rocks must be at most {cells} on a grid of size {self.size}")
        return self


class RockSampleState(struct.PyTreeNode):
    time: Array
    row: Array
    column: Array
    good: Array  # [rocks]
    reading: Array  # [rocks]: ±1 for the rock just checked, else 0


class RockSample(Task):
    Options = RockSampleOptions

    def __init__(self, options: RockSampleOptions) -> None:
        super().__init__(options)
        columns = options.size - 1
        # RandomState's stream is frozen across NumPy versions, so a layout never changes.
        cells = np.random.RandomState(options.layout_seed).permutation(options.size * columns)
        self.rock_rows, self.rock_columns = np.divmod(cells[: options.rocks], columns)
        self.num_hidden_states = options.size**2 * 2**options.rocks

    def begin(self, key: Array) -> RockSampleState:
        size, rocks = self.options.size, self.options.rocks
        cell_key, rock_key = jax.random.split(key)
        row, column = jnp.divmod(jax.random.randint(cell_key, (), 0, size * (size - 1)), size - 1)
        good = jax.random.bernoulli(rock_key, 0.5, (rocks,))
        return RockSampleState(jnp.int32(0), row, column, good, jnp.zeros(rocks))

    def advance(
        self, key: Array, state: RockSampleState, action: Array
    ) -> tuple[RockSampleState, Array, Array]:
        edge = self.options.size - 1
        row = jnp.clip(state.row + (action == SOUTH) - (action == NORTH), 0, edge)
        column = jnp.clip(state.column + (action == EAST) - (action == WEST), 0, edge)
        distance = jnp.sqrt((self.rock_rows - row) ** 2 + (self.rock_columns - column) ** 2)
        quality = jnp.where(state.good, 1.0, -1.0)

        sampled = (action == SAMPLE) & (distance == 0)
        checked = jnp.arange(self.options.rocks) == action - FIRST_CHECK
        accuracy = (1 + jnp.exp2(-distance / self.options.half_efficiency)) / 2
        reading = checked * jnp.where(jax.random.uniform(key) < accuracy, quality, -quality)

        left = column == edge
        reward = PRIZE * (jnp.sum(sampled * quality) + left)
        state = RockSampleState(state.time + 1, row, column, state.good & ~sampled, reading)
        return state, reward, left

    def view(self, state: RockSampleState) -> Array:
        row, column = (jax.nn.one_hot(x, self.options.size) for x in (state.row, state.column))
        return jnp.concatenate([row, column, state.reading])

    def hidden_state(self, state: RockSampleState) -> Array:
        rocks = jnp.sum(state.good * 2 ** np.arange(self.options.rocks))
        return (rocks * self.options.size + state.row) * self.options.size + state.column

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(FIRST_CHECK + self.options.rocks)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (2 * self.options.size + self.options.rocks,))
