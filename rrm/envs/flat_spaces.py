"""Gives a task of any gymnax spaces the kinds that agents know: an array in, and one choice or one
array out."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnax import EnvParams
from gymnax.environments import spaces

from rrm.config.errors import UserError
from rrm.core.types import Array, Tree
from rrm.envs.task import StepResult, Task, Wrapper

MOST_CHOICES = 2**16  # of a Tuple of actions, multiplied out


class SpaceError(UserError):
    """A space that no agent can use, or a value that doesn't fit its space."""


def _children(space: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else None


def _leaves(space: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if (children := _children(space)) is None:
        yield path, space
    for key, child in children or ():
        yield from _leaves(child, (*path, key))


def _name(path: tuple[Any, ...]) -> str:
    return "observation" + "".join(f"[{key!r}]" for key in path)


def _entry(obs: Any, path: tuple[Any, ...]) -> Array:
    """As in gymnax, a Dict's entries may be attributes."""
    try:
        for key in path:
            obs = obs[key] if isinstance(obs, Mapping) or type(key) is int else getattr(obs, key)
        return jnp.asarray(obs)
    except (LookupError, AttributeError, TypeError, ValueError):
        problem = f"observation_space has an array {_name(path)}, and view gives none"
        raise SpaceError(problem) from None


def _encoded(value: Array, path: tuple[Any, ...], space: Any) -> Array:
    if value.shape != tuple(space.shape):
        shapes = f"shape {value.shape}, and observation_space says {tuple(space.shape)}"
        raise SpaceError(f"{_name(path)} has {shapes}")
    if isinstance(space, spaces.Discrete):
        # NaN outside the space, so that a wrong index shows.
        return jnp.where(space.contains(value), jax.nn.one_hot(value, space.n), jnp.nan)
    return value.ravel().astype(jnp.float32) / (255 if value.dtype == jnp.uint8 else 1)


def _flat_size(space: Any) -> int:
    return sum(int(getattr(x, "n", math.prod(x.shape))) for _, x in _leaves(space))


class FlatObservations(Wrapper):
    """One vector, in the space's order. A Discrete is one-hot, and bytes lie in [0, 1]."""

    def __init__(self, inner: Task) -> None:
        super().__init__(inner)
        self.parts = list(_leaves(inner.observation_space(inner.default_params)))
        self.size = _flat_size(inner.observation_space(inner.default_params))

    def _flat(self, obs: Any) -> Array:
        return jnp.concatenate([_encoded(_entry(obs, x), x, space) for x, space in self.parts])

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, Any]:
        obs, state = self.inner.reset_env(key, params)
        return self._flat(obs), state

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        obs, state, reward, terminated, info = self.inner.step_env(key, state, action, params)
        return self._flat(obs), state, reward, terminated, info

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return self._flat(self.inner.observe(key, state, action, params))

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(-jnp.inf, jnp.inf, (self.size,), jnp.float32)


class FlatActions(Wrapper):
    """A Tuple of Discretes as one Discrete, in which the last entry counts fastest."""

    def __init__(self, inner: Task) -> None:
        super().__init__(inner)
        self.space = inner.action_space(inner.default_params)
        self.choices = [int(space.n) for _, space in _leaves(self.space)]

    def _nested(self, action: Array) -> Tree:
        entries = iter(jnp.unravel_index(action, self.choices))

        def fill(space: Any) -> Tree:
            children = _children(space)
            return next(entries) if children is None else tuple(fill(x) for _, x in children)

        return fill(self.space)

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        return self.inner.step_env(key, state, self._nested(action), params)

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return self.inner.observe(key, state, self._nested(action), params)

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(math.prod(self.choices))


def _only_choices(space: Any) -> bool:
    if isinstance(space, spaces.Tuple):
        return len(space.spaces) > 0 and all(map(_only_choices, space.spaces))
    return isinstance(space, spaces.Discrete) and space.n > 0


def _check_bounds(box: spaces.Box) -> None:
    """Agents act in [−1, 1], which is stretched to the bounds."""
    if not math.prod(box.shape):
        raise SpaceError("action_space is empty")
    with np.errstate(all="ignore"):
        low, high = np.asarray(box.low, np.float32), np.asarray(box.high, np.float32)
        if not np.all(np.isfinite(high - low) & (low <= high)):
            span = f"its bounds run from {low.min():g} to {high.max():g}"
            raise SpaceError(f"action_space needs finite bounds with low ≤ high, and {span}")


def _check_actions(space: Any) -> None:
    if isinstance(space, spaces.Box):
        _check_bounds(space)
    elif not _only_choices(space):
        kinds = "a gymnax Box, a Discrete of 1 choice or more, or a Tuple of such Discretes"
        raise SpaceError(f"action_space must be {kinds}, not {' '.join(repr(space).split())}")
    elif isinstance(space, spaces.Tuple):
        count = math.prod(int(x.n) for _, x in _leaves(space))
        if count > MOST_CHOICES:
            raise SpaceError(f"action_space has {count:,} choices. The limit is {MOST_CHOICES:,}")


def _check_observations(whole: Any) -> None:
    for path, space in _leaves(whole):
        if not isinstance(space, spaces.Box | spaces.Discrete):
            kinds = "must be a gymnax Box, Discrete, Tuple or Dict"
            raise SpaceError(f"the space of {_name(path)} {kinds}, not {type(space).__name__}")
    if not _flat_size(whole):
        raise SpaceError("observation_space is empty")


def check_spaces(task: Task) -> None:
    with jax.ensure_compile_time_eval():  # a task may be built while a program is traced
        _check_actions(task.action_space(task.default_params))
    _check_observations(task.observation_space(task.default_params))


def with_flat_observations(task: Task) -> Task:
    space = task.observation_space(task.default_params)
    return task if isinstance(space, spaces.Box) and len(space.shape) else FlatObservations(task)


def with_flat_actions(task: Task) -> Task:
    is_tuple = isinstance(task.action_space(task.default_params), spaces.Tuple)
    return FlatActions(task) if is_tuple else task
