"""The base class of every task: a gymnax environment that knows its options."""

import math
from typing import Any, ClassVar

import jax.numpy as jnp
from gymnax import EnvParams
from gymnax.environments import spaces
from gymnax.environments.environment import Environment

from rrm.config.schemas.base import EnvOptions
from rrm.core.types import Array, Metrics, Tree

StepResult = tuple[Array, Any, Array, Array, dict[str, Any]]


class Task(Environment):
    """Subclasses write `begin`, `advance`, `view` and the two spaces.

    A state is any pytree. If it has a `time` field, `advance` raises that by one.
    """

    Options: ClassVar[type[EnvOptions]] = EnvOptions
    num_hidden_states: int = 0  # 0 if the task has no `hidden_state`
    best_score_is_exact: ClassVar[bool] = True  # false where `best_score` is only a bound
    slow_to_begin: bool = False  # if so, a CPU draws first states only for the copies that need one

    def __init__(self, options: Any) -> None:
        self.options = options

    @classmethod
    def check_soundness(cls, options: Any) -> None:
        """Raise OptionError for options that no new run may have. Stored runs with them open."""

    def begin(self, key: Array) -> Any:
        """The first state of an episode."""
        raise NotImplementedError

    def advance(self, key: Array, state: Any, action: Tree) -> tuple[Any, Array, Array]:
        """(next state, reward, terminated). Truncation is not termination."""
        raise NotImplementedError

    def view(self, state: Any) -> Tree:
        """The observation, as its space describes it. An image is uint8 [H, W, C]."""
        raise NotImplementedError

    def hidden_state(self, state: Any) -> Array:
        """An index below `num_hidden_states`, for coverage and the oracle. Agents never see it."""
        return jnp.int32(0)

    def diagnostics(self, state: Any, seen: Array) -> Metrics:
        """Values to average into the curve, given the observations [k, ...] the agent holds."""
        return {}

    def best_score(self, metric: str) -> float:
        """Return the best score that a policy can expect, or NaN if it is unknown.

        `metric` is "return", "discounted_return" or "reward_per_step".
        """
        return math.nan

    def random_score(self, metric: str) -> float:
        """Return a random policy's exact expected score, or NaN to have it measured."""
        return math.nan

    def keeps_time(self, state: Any) -> bool:
        """Whether `is_truncated` can judge this state. If not, training counts the steps."""
        return hasattr(state, "time") or type(self).is_truncated is not Environment.is_truncated

    @property
    def default_params(self) -> EnvParams:
        return EnvParams(max_steps_in_episode=getattr(self.options, "max_steps", 2**31 - 1))

    @property
    def num_actions(self) -> int:
        space = self.action_space(self.default_params)
        return space.n if isinstance(space, spaces.Discrete) else space.shape[0]

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, Any]:
        state = self.begin(key)
        return self.view(state), state

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        state, reward, terminated = self.advance(key, state, action)
        return self.view(state), state, jnp.float32(reward), terminated, {}

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return self.view(state)


class Wrapper(Task):
    """Behaves as the task inside it, until a subclass says otherwise."""

    def __init__(self, inner: Any) -> None:
        super().__init__(inner.options)
        self.inner = inner
        self.num_hidden_states = inner.num_hidden_states
        self.slow_to_begin = inner.slow_to_begin

    def unwrap(self, state: Any) -> Any:
        """The inner task's state."""
        return state

    @property
    def default_params(self) -> EnvParams:
        return self.inner.default_params

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, Any]:
        return self.inner.reset_env(key, params)

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return self.inner.observe(key, state, action, params)

    def is_truncated(self, state: Any, params: EnvParams) -> Array:
        return self.inner.is_truncated(self.unwrap(state), params)

    def hidden_state(self, state: Any) -> Array:
        return self.inner.hidden_state(self.unwrap(state))

    def diagnostics(self, state: Any, seen: Array) -> Metrics:
        return self.inner.diagnostics(self.unwrap(state), seen)

    def action_space(self, params: EnvParams) -> spaces.Space:
        return self.inner.action_space(params)

    def observation_space(self, params: EnvParams) -> spaces.Space:
        return self.inner.observation_space(params)
