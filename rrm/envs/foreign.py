"""Adapts a plain gymnax environment, from its registry or from a user's file."""

import dataclasses
from typing import Any

import gymnax
import jax
import jax.numpy as jnp
from gymnax import EnvParams
from gymnax.environments import spaces
from gymnax.environments.environment import Environment
from pydantic import create_model

from rrm.config.errors import OptionError, suggestion
from rrm.config.schemas.base import Count, EnvOptions
from rrm.core.types import Array, Tree
from rrm.envs.task import StepResult, Task


class ForeignTask(Task):
    """Its options are the scalar fields of the environment's own parameters."""

    env: Environment

    @property
    def default_params(self) -> EnvParams:
        own = self.options.model_dump(exclude=set(EnvOptions.model_fields))
        return self.env.default_params.replace(**own)

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, Any]:
        obs, state = self.env.reset_env(key, params)
        # gymnax starts some fields as Python ints that a step turns into floats, or the reverse.
        action = self.action_space(params).sample(key)
        stepped = jax.eval_shape(lambda: self.env.step_env(key, state, action, params)[1])
        state = jax.tree.map(lambda x, like: jnp.asarray(x, like.dtype), state, stepped)
        return _as_floats(obs), state

    def step_env(self, key: Array, state: Any, action: Tree, params: EnvParams) -> StepResult:
        obs, state, reward, terminated, _ = self.env.step_env(key, state, action, params)
        reward, terminated = jnp.float32(reward).reshape(()), jnp.bool_(terminated).reshape(())
        return _as_floats(obs), state, reward, terminated, {}

    def observe(self, key: Array, state: Any, action: Tree, params: EnvParams) -> Array:
        return _as_floats(self.env.observe(key, state, action, params))

    def is_truncated(self, state: Any, params: EnvParams) -> Array:
        return self.env.is_truncated(state, params)

    def action_space(self, params: EnvParams) -> spaces.Space:
        return self.env.action_space(params)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        obs = jax.eval_shape(lambda: self.reset_env(jax.random.key(0), params)[0])
        return spaces.Box(-jnp.inf, jnp.inf, obs.shape, obs.dtype)


def _as_floats(obs: Array) -> Array:
    obs = jnp.atleast_1d(obs)
    return obs if obs.dtype == jnp.uint8 else obs.astype(jnp.float32)


def adapt(env: Environment) -> type[ForeignTask]:
    """A Task class for `env`."""
    defaults = env.default_params
    values = {field.name: getattr(defaults, field.name) for field in dataclasses.fields(defaults)}
    fields: dict[str, Any] = {
        name: (type(value), value)
        for name, value in values.items()
        if type(value) in (bool, int, float) and name not in EnvOptions.model_fields
    }
    fields["max_steps_in_episode"] = (Count, int(defaults.max_steps_in_episode))
    options = create_model("GymnaxOptions", __base__=EnvOptions, **fields)
    return type(type(env).__name__, (ForeignTask,), {"env": env, "Options": options})


def from_registry(env_id: str) -> type[ForeignTask]:
    if env_id not in gymnax.registered_envs:
        known = suggestion(env_id, gymnax.registered_envs)
        raise OptionError("name", f"gymnax has no environment '{env_id}'. {known}")
    return adapt(gymnax.make(env_id)[0])
