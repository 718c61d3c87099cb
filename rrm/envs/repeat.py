"""Action repeat."""

from typing import Any

import jax
import jax.numpy as jnp
from gymnax import EnvParams

from rrm.core.types import Array, Tree, where
from rrm.envs.task import StepResult, Task, Wrapper


def with_repeat(task: Task) -> Task:
    return ActionRepeat(task) if task.options.repeat > 1 else task


class ActionRepeat(Wrapper):
    """Holds an action for `repeat` ticks, or until the episode ends, and pays Σ γⁱ rᵢ.

    `info` has the `ticks` taken, for a discount of γ^ticks, and their `undiscounted` reward.
    """

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        def tick(carry: Tree, key: Array) -> tuple[Tree, tuple[Array, Array]]:
            state, _, ended = carry
            _, stepped, reward, terminates, _ = self.inner.step_env(key, state, action, params)
            ends = terminates | self.inner.is_truncated(stepped, params)
            return where(ended, carry, (stepped, terminates, ends)), (reward, ~ended)

        keys = jax.random.split(key, self.options.repeat + 1)
        going = jnp.bool_(False)
        (state, terminated, _), (rewards, live) = jax.lax.scan(
            tick, (state, going, going), keys[1:]
        )
        rewards = jnp.where(live, rewards, 0.0)
        discounted = jnp.sum(rewards * self.options.gamma ** jnp.arange(self.options.repeat))
        info = {"ticks": live.sum(), "undiscounted": rewards.sum()}
        # Only the last tick is drawn: the compiler drops the observations that go unused.
        return (
            self.inner.observe(keys[0], state, action, params),
            state,
            discounted,
            terminated,
            info,
        )
