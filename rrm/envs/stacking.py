"""Frame stacks and adaptive stacks. Observations become [k, ...], oldest slot first."""

from typing import Annotated, Any, ClassVar, Literal

import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces
from gymnax.environments.environment import Environment
from pydantic import Field

from rrm.config.schemas.base import Options
from rrm.core.types import Array, Tree, where
from rrm.envs.flat_spaces import with_flat_observations
from rrm.envs.foreign import as_task
from rrm.envs.plain_state import with_plain_state
from rrm.envs.task import StepResult, Task, Wrapper


class StackOptions(Options):
    size: Annotated[int, Field(ge=1, le=100_000)] = 2
    """Slots. In params.yaml and --set, `full` means the length of the T-maze."""
    reader: Literal["mlp", "lstm", "transformer"] = "mlp"
    """The network with which PPO reads the stack."""


class StackState(struct.PyTreeNode):
    inner: Any
    stack: Array


def pop_and_push(stack: Array, slot: Array | int, obs: Array) -> Array:
    """Remove `slot`, close the gap, and append `obs`."""
    shifted = jnp.concatenate([stack[1:], obs[None]])
    return where(jnp.arange(len(stack)) < slot, stack, shifted)


class FrameStack(Wrapper):
    """Keeps the last `size` observations, starting from copies of the first."""

    Options: ClassVar[Any] = StackOptions  # `self.options` stays the task's

    def __init__(self, inner: Task | Environment, size: int) -> None:
        super().__init__(with_flat_observations(with_plain_state(as_task(inner))))
        self.size = size

    def split(self, action: Tree) -> tuple[Tree, Array | int]:
        """(the task's action, the slot to pop)."""
        return action, 0

    def unwrap(self, state: StackState) -> Any:
        return state.inner

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, StackState]:
        obs, inner = self.inner.reset_env(key, params)
        stack = jnp.broadcast_to(obs, (self.size, *obs.shape))
        return stack, StackState(inner, stack)

    def step_env(
        self, key: Array, state: StackState, action: Tree, params: EnvParams
    ) -> StepResult:
        action, slot = self.split(action)
        obs, inner, reward, terminated, info = self.inner.step_env(key, state.inner, action, params)
        stack = pop_and_push(state.stack, slot, obs)
        return stack, StackState(inner, stack), reward, terminated, info

    def observe(self, key: Array, state: StackState, action: Tree, params: EnvParams) -> Array:
        return state.stack

    def observation_space(self, params: EnvParams) -> spaces.Box:
        one = self.inner.observation_space(params)
        return spaces.Box(one.low, one.high, (self.size, *one.shape), one.dtype)


class AdaptiveStack(FrameStack):
    """The agent chooses what to forget: an action is the pair (action, slot to pop)."""

    def split(self, action: Tree) -> tuple[Tree, Array | int]:
        return action[0], action[1]

    @property
    def num_actions(self) -> int:
        return self.inner.num_actions

    def action_space(self, params: EnvParams) -> spaces.Tuple:
        return spaces.Tuple([self.inner.action_space(params), spaces.Discrete(self.size)])
