"""A task of your own. In params.yaml:

envs:
  lock: {env: {name: examples.combination_lock:CombinationLock, digits: 8}}
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces

from rrm.config.schemas.base import Count, EnvOptions
from rrm.core.types import Array
from rrm.envs.task import Task


class LockOptions(EnvOptions):
    digits: Count = 8
    """Length of the code."""
    keys: Count = 3
    """Keys on the pad."""


class LockState(struct.PyTreeNode):
    time: Array
    correct: Array  # digits entered before the first mistake


class CombinationLock(Task):
    """Enter a fixed code, seeing only how many digits you have typed."""

    Options = LockOptions

    def __init__(self, options: LockOptions) -> None:
        super().__init__(options)
        self.code = np.random.RandomState(0).randint(options.keys, size=options.digits)
        self.num_hidden_states = (options.digits + 1) ** 2

    def begin(self, key: Array) -> LockState:
        return LockState(time=jnp.int32(0), correct=jnp.int32(0))

    def advance(
        self, key: Array, state: LockState, action: Array
    ) -> tuple[LockState, Array, Array]:
        right = (state.correct == state.time) & (action == jnp.asarray(self.code)[state.time])
        state = LockState(state.time + 1, state.correct + right)
        return state, state.correct == self.options.digits, state.time >= self.options.digits

    def view(self, state: LockState) -> Array:
        return jax.nn.one_hot(state.time, self.options.digits + 1)

    def hidden_state(self, state: LockState) -> Array:
        """Optional. It gives the task coverage curves and the oracle control."""
        return state.time * (self.options.digits + 1) + state.correct

    def draw(self, state: LockState) -> np.ndarray:
        """Optional. An RGB picture of the hidden state, for the report and `rrm replay`."""
        digits = np.arange(self.options.digits)
        colours = np.array([(220, 220, 220), (213, 94, 0), (0, 158, 115)])
        return colours[(digits < state.time).astype(int) + (digits < state.correct)][None]

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(self.options.keys)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.options.digits + 1,))
