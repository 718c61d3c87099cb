"""Clock: walk a ring so that the sum of what you saw is a multiple of a hidden number."""

import math
from typing import Annotated, Self

import jax
import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from pydantic import Field, model_validator

from rrm.config.schemas.base import EnvOptions, Fraction
from rrm.core.types import Array
from rrm.envs.clock_solver import solve
from rrm.envs.task import Task


class ClockOptions(EnvOptions):
    positions: Annotated[int, Field(ge=2, le=100)] = 5
    """Positions on the ring, numbered from 1."""
    horizon: Annotated[int, Field(ge=1, le=1000)] = 30
    """Moves in an episode."""
    modulus: Annotated[int, Field(ge=2, le=1000)] = 61
    """The sum of all observations must be a multiple of this."""
    slip: Fraction = 0.1
    """Chance that a move goes the other way."""

    @model_validator(mode="after")
    def _winnable(self) -> Self:
        largest = 1 + self.horizon * self.positions
        if self.modulus > largest:
            raise ValueError(f"no sum can reach modulus {self.modulus}; use at most {largest}")
        return self


class ClockState(struct.PyTreeNode):
    time: Array
    position: Array  # from 0; the number seen is one more
    remainder: Array


class Clock(Task):
    """Action 0 moves +1 and action 1 moves −1."""

    Options = ClockOptions

    def __init__(self, options: ClockOptions) -> None:
        super().__init__(options)
        self.num_hidden_states = (options.horizon + 1) * options.positions * options.modulus

    @property
    def default_params(self) -> EnvParams:
        # The episode terminates first. Time is hidden, but running out of it is no truncation.
        return EnvParams(max_steps_in_episode=self.options.horizon + 1)

    def _per_success(self, metric: str) -> float:
        """Return what a won episode scores. The solver knows nothing of held actions."""
        if self.options.repeat > 1:
            return math.nan
        worth = {"return": 1.0, "discounted_return": solve(self.options).discount}
        return worth.get(metric, math.nan)

    def best_score(self, metric: str) -> float:
        return solve(self.options).optimal_success * self._per_success(metric)

    def random_score(self, metric: str) -> float:
        return solve(self.options).random_success * self._per_success(metric)

    def begin(self, key: Array) -> ClockState:
        return ClockState(time=jnp.int32(0), position=jnp.int32(0), remainder=jnp.int32(1))

    def advance(
        self, key: Array, state: ClockState, action: Array
    ) -> tuple[ClockState, Array, Array]:
        slipped = jax.random.uniform(key) < self.options.slip
        move = jnp.where((action == 0) != slipped, 1, -1)
        position = (state.position + move) % self.options.positions
        remainder = (state.remainder + position + 1) % self.options.modulus
        over = state.time + 1 >= self.options.horizon
        return ClockState(state.time + 1, position, remainder), over & (remainder == 0), over

    def view(self, state: ClockState) -> Array:
        return jax.nn.one_hot(state.position, self.options.positions)

    def hidden_state(self, state: ClockState) -> Array:
        place = state.time * self.options.positions + state.position
        return place * self.options.modulus + state.remainder

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(2)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.options.positions,))
