"""Targets for value learning, over one or two reward streams at once."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.types import Array


class Transitions(struct.PyTreeNode):
    """What followed each of T decisions, for K reward streams. All are [T, B, K]."""

    reward: Array
    discount: Array
    valid: Array  # false for the step that only resets an ended episode


@dataclass(frozen=True)
class IntrinsicStream:
    """How an agent values a bonus."""

    scale: float
    gamma: float
    episodic: bool


def gae(transitions: Transitions, values: Array, gae_lambda: float) -> Array:
    """A_t = δ_t + d_t λ A_{t+1}, where δ_t = r_t + d_t V_{t+1} − V_t.

    `values` is [T + 1, B, K]. A is 0 on an invalid step, so a truncated episode bootstraps from
    its last observation and nothing leaks in from the next one.
    """
    errors = transitions.reward + transitions.discount * values[1:] - values[:-1]
    errors = jnp.where(transitions.valid, errors, 0.0)
    decays = jnp.where(transitions.valid, transitions.discount * gae_lambda, 0.0)

    def back(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        advantage = step[0] + step[1] * later
        return advantage, advantage

    return jax.lax.scan(back, jnp.zeros_like(values[0]), (errors, decays), reverse=True)[1]


def n_step_targets(transitions: Transitions, values: Array, entropy: Array, n: int) -> Array:
    """G_t^n = r_t + d_t (entropy_{t+1} + G_{t+1}^{n−1}), where G_t^0 = values_t.

    `values` and the entropy reward are [T + 1, B, K]. A return is cut short, and bootstraps, at
    the end of an episode or of the window.
    """

    def deepen(_: int, returns: Array) -> Array:
        targets = transitions.reward + transitions.discount * (entropy + returns)[1:]
        return jnp.concatenate([jnp.where(transitions.valid, targets, values[:-1]), values[-1:]])

    return jax.lax.fori_loop(0, n, deepen, values)[:-1]
