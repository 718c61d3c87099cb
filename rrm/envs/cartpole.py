"""CartPole with half its state hidden: POPGym's Hard variants (Morad et al., 2023)."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams
from gymnax.environments import CartPole, spaces

from rrm.config.schemas.base import Count, EnvOptions
from rrm.core.types import Array
from rrm.envs.task import Task

_PHYSICS = CartPole()


class CartPoleOptions(EnvOptions):
    max_steps: Count = 600
    """Ticks after which an episode is truncated. Each pays 1 / max_steps."""


class CartPoleState(struct.PyTreeNode):
    time: Array
    body: Any  # gymnax's state
    prev_action: Array  # one-hot, and zeros at the start


class PartialCartPole(Task):
    Options = CartPoleOptions
    shown: tuple[str, str]

    def best_score(self, metric: str) -> float:
        return 1.0 if metric == "return" else float("nan")

    def begin(self, key: Array) -> CartPoleState:
        _, body = _PHYSICS.reset_env(key, _PHYSICS.default_params)
        return CartPoleState(jnp.int32(0), body.replace(time=jnp.int32(0)), jnp.zeros(2))

    def advance(
        self, key: Array, state: CartPoleState, action: Array
    ) -> tuple[CartPoleState, Array, Array]:
        _, body, _, fell, _ = _PHYSICS.step_env(key, state.body, action, _PHYSICS.default_params)
        state = CartPoleState(state.time + 1, body, jax.nn.one_hot(action, 2))
        return state, jnp.float32(1 / self.options.max_steps), fell

    def view(self, state: CartPoleState) -> Array:
        shown = jnp.stack([getattr(state.body, name) for name in self.shown])
        return jnp.concatenate([shown, state.prev_action])

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(2)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(-jnp.inf, jnp.inf, (4,))


class PositionCartPole(PartialCartPole):
    shown = ("x", "theta")


class VelocityCartPole(PartialCartPole):
    shown = ("x_dot", "theta_dot")
