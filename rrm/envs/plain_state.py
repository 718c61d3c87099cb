"""Lets a task's state hold random keys, and do without a `time` field."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams

from rrm.core.types import Array, Tree
from rrm.envs.task import StepResult, Task, Wrapper


class PlainState(struct.PyTreeNode):
    inner: Any  # with each key as its integers, which can be zeroed, saved and restored
    time: Array


def _is_key(leaf: Any) -> bool:
    return jnp.issubdtype(getattr(leaf, "dtype", int), jax.dtypes.prng_key)


class WithPlainState(Wrapper):
    def __init__(self, inner: Task, like: Any) -> None:
        super().__init__(inner)
        self.like = like

    def _wrap(self, state: Any, time: Array) -> PlainState:
        raw = jax.tree.map(lambda x: jax.random.key_data(x) if _is_key(x) else x, state)
        return PlainState(raw, time)

    def unwrap(self, state: PlainState) -> Any:
        def restore(x: Array, like: Any) -> Array:
            return jax.random.wrap_key_data(x, dtype=like.dtype) if _is_key(like) else x

        return jax.tree.map(restore, state.inner, self.like)

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, PlainState]:
        obs, state = self.inner.reset_env(_default_kind(key), params)
        return obs, self._wrap(state, jnp.int32(0))

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        obs, inner, reward, terminated, info = self.inner.step_env(
            _default_kind(key), self.unwrap(state), action, params
        )
        return obs, self._wrap(inner, state.time + 1), reward, terminated, info

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return self.inner.observe(key, self.unwrap(state), action, params)

    def is_truncated(self, state: PlainState, params: EnvParams) -> Array:
        if self.inner.keeps_time(self.like):
            return super().is_truncated(state, params)
        return state.time >= params.max_steps_in_episode


def _default_kind(key: Array) -> Array:
    """A state that keeps its key must get the same kind from every caller."""
    first, second = jax.random.bits(key, (2,))
    return jax.random.fold_in(jax.random.key(first), second)


def with_plain_state(task: Task) -> Task:
    like = jax.eval_shape(lambda: task.reset_env(jax.random.key(0), task.default_params)[1])
    is_plain = task.keeps_time(like) and not any(map(_is_key, jax.tree.leaves(like)))
    return task if is_plain else WithPlainState(task, like)
