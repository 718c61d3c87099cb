"""Adapts a plain gymnax environment, from its registry or from a user's file."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, ClassVar

import gymnax
import jax
import jax.numpy as jnp
from gymnax import EnvParams
from gymnax.environments import spaces
from gymnax.environments.bsuite import DeepSea
from gymnax.environments.environment import Environment
from gymnax.registration import _registry  # `gymnax.make` hides a factory's arguments

from rrm.config.errors import OptionError, UserError, suggestion
from rrm.config.schemas.base import EnvOptions
from rrm.core.types import Array, Tree
from rrm.envs.foreign_options import GymnaxOptions, options_class, scalars
from rrm.envs.task import StepResult, Task


class ForeignTask(Task):
    """Its options are the scalar arguments of the environment's constructor, and the scalar fields
    of its parameters."""

    original: ClassVar[type]
    construct: ClassVar[Callable[[dict[str, Any]], Environment]]

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.own = options.model_dump(exclude=set(EnvOptions.model_fields))
        self.env = type(self).construct(self.own)
        one_hot = self.own.get("discrete_as") == "one-hot"
        self.indices = _discrete_observations(self.env, self.default_params) if one_hot else None

    @property
    def default_params(self) -> EnvParams:
        return _params(self.env, self.own)

    def _seen(self, obs: Tree) -> Tree:
        if self.indices is None:
            return _as_floats(obs)
        hot = jnp.reshape(obs, ()) == jnp.arange(self.indices.start, self.indices.stop)
        return jnp.where(hot.any(), hot, jnp.nan).astype(jnp.float32)  # so that a wrong index shows

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, Any]:
        obs, state = self.env.reset_env(key, params)
        # gymnax starts some fields as Python ints that a step turns into floats, or the reverse.
        action = self.action_space(params).sample(key)
        stepped = jax.eval_shape(lambda: self.env.step_env(key, state, action, params)[1])
        state = jax.tree.map(lambda x, like: jnp.asarray(x, like.dtype), state, stepped)
        return self._seen(obs), state

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        obs, state, reward, terminated, _ = self.env.step_env(key, state, action, params)
        reward, terminated = jnp.float32(reward).reshape(()), jnp.bool_(terminated).reshape(())
        return self._seen(obs), state, reward, terminated, {}

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return self._seen(self.env.observe(key, state, action, params))

    def is_truncated(self, state: Any, params: EnvParams) -> Array:
        return self.env.is_truncated(state, params)

    def keeps_time(self, state: Any) -> bool:
        return Task.keeps_time(self.env, state)

    def action_space(self, params: EnvParams) -> spaces.Space:
        return self.env.action_space(params)

    def observation_space(self, params: EnvParams) -> spaces.Space:
        """An array's is measured, since many environments declare theirs loosely."""
        obs = jax.eval_shape(lambda: self.reset_env(jax.random.key(0), params)[0])
        if not isinstance(obs, jax.ShapeDtypeStruct):
            return self.env.observation_space(params)
        return spaces.Box(-jnp.inf, jnp.inf, obs.shape, obs.dtype)


class CountedDeepSea(ForeignTask):
    """Its hidden state is its cell, in the grid or in the row where episodes end."""

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.num_hidden_states = (self.env.size + 1) * self.env.size

    def hidden_state(self, state: Any) -> Array:
        return jnp.int32(state.row * self.env.size + state.column)


def _as_floats(obs: Tree) -> Tree:
    if not jax.tree_util.all_leaves([obs]):
        return obs
    obs = jnp.atleast_1d(obs)
    return obs if obs.dtype == jnp.uint8 else obs.astype(jnp.float32)


def _params(env: Environment, options: dict[str, Any]) -> EnvParams:
    params = env.default_params
    fields = {field.name for field in dataclasses.fields(params)}
    return params.replace(**{name: options[name] for name in fields & options.keys()})


def _discrete_observations(env: Environment, params: EnvParams) -> range | None:
    """Return the indices that it observes, if it declares a Discrete and gives one number."""
    try:
        with jax.ensure_compile_time_eval():  # a task may be built while a program is traced
            space = env.observation_space(params)
    except Exception:  # one that gives arrays needn't declare them
        return None
    if not hasattr(space, "n") or space.shape != ():  # gymnax's Discrete, or Gymnasium's
        return None
    obs = jax.eval_shape(lambda: env.reset_env(jax.random.key(0), params)[0])
    start = int(getattr(space, "start", 0))
    return range(start, start + int(space.n)) if getattr(obs, "size", None) == 1 else None


def adapt(factory: Callable[..., Environment]) -> type[ForeignTask]:
    """A Task class for what `factory` makes."""
    signature = inspect.signature(factory).parameters
    arguments = scalars({name: parameter.default for name, parameter in signature.items()})

    def construct(options: dict[str, Any]) -> Environment:
        return factory(**{name: x for name, x in options.items() if name in arguments})

    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        env = construct(options)
        params = env.default_params
        limit = {"max_steps_in_episode": int(params.max_steps_in_episode)}
        found = scalars(vars(params)) | limit | arguments
        if _discrete_observations(env, _params(env, found | options)):
            found["discrete_as"] = "one-hot"
        return found

    original = type(construct({}))
    base = CountedDeepSea if original is DeepSea else ForeignTask
    options = options_class(defaults, GymnaxOptions)
    members = {"original": original, "construct": construct, "Options": options}
    return type(original.__name__, (base,), members)


def as_task(env: Task | Environment) -> Task:
    if isinstance(env, Task):
        return env
    if not isinstance(env, Environment):
        # gymnax's own wrappers change `step` and `reset`, which a task inside another never runs.
        problem = f"{type(env).__name__} is no gymnax Environment. Put gymnax's wrappers outermost."
        raise UserError(problem)
    task_class = adapt(lambda: env)
    return task_class(task_class.Options())


def from_registry(env_id: str) -> type[ForeignTask]:
    if env_id not in gymnax.registered_envs:
        known = suggestion(env_id, gymnax.registered_envs)
        raise OptionError("name", f"gymnax has no environment '{env_id}'. {known}")
    return adapt(_registry[env_id])
