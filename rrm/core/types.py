"""The data that flows between environments, bonuses and agents.

Experience is a stream of arrivals. An episode's last observation is an arrival of its own, and
the step after it only resets the environment. So every recurrent network reads the true last
observation in order, and nothing needs a second "final observation" pass.
"""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct

Array = jax.Array
Tree = Any
Metrics = dict[str, Array]


class TimeStep(struct.PyTreeNode):
    """An arrival at an observation. Leaves are [B, ...], or [T, B, ...] in a Sequence."""

    obs: Array
    prev_action: Tree  # what led here; meaningless at a start
    reward: Array  # earned on the way here
    discount: Array  # γ^ticks on the way here, and 0 at a termination
    start: Array  # first of an episode: no transition leads here
    last: Array  # terminated or truncated here: the next action is ignored


class Sequence(struct.PyTreeNode):
    """Consecutive arrivals of B environments, and the recurrent states from just before them."""

    steps: TimeStep  # [T, B, ...]
    agent_carry: Tree = None  # [B, ...]
    bonus_carry: Tree = None  # [B, ...]
    extras: Tree = None  # [T, B, ...], from the bonus's `observe`
    hidden: Array | None = None  # [T, B] state indices, shown to the oracle's `observe` alone

    @property
    def shape(self) -> tuple[int, ...]:
        return self.steps.start.shape

    def columns(self, index: Array) -> "Sequence":
        """The environments that `index` picks."""
        over_time = take_columns((self.steps, self.extras), index)
        carries = jax.tree.map(lambda x: x[index], (self.agent_carry, self.bonus_carry))
        return Sequence(over_time[0], carries[0], carries[1], over_time[1])


def take_columns(tree: Tree, index: Array) -> Tree:
    """[T, B, ...] -> [T, len(index), ...]."""

    def take(x: Array) -> Array:
        rows = jnp.arange(len(x))[:, None] * x.shape[1] + index  # whole rows need no transposing
        flat = x.reshape(len(x) * x.shape[1], *x.shape[2:])
        return flat.at[rows].get(mode="promise_in_bounds")

    return jax.tree.map(take, tree)


def where(condition: Array, chosen: Tree, otherwise: Tree) -> Tree:
    """Choose between two trees by a condition on their leading axes."""

    def choose(a: Array, b: Array) -> Array:
        extra_axes = max(jnp.ndim(a), jnp.ndim(b)) - condition.ndim
        return jnp.where(condition.reshape(condition.shape + (1,) * extra_axes), a, b)

    return jax.tree.map(choose, chosen, otherwise)


def shift_in(first: Tree, rest: Tree) -> Tree:
    """[B, ...], [T, B, ...] -> [T, B, ...]: what came one step before each of `rest`."""
    return jax.tree.map(lambda a, b: jnp.concatenate([a[None], b[:-1]]), first, rest)


def add_time_axis(tree: Tree) -> Tree:
    return jax.tree.map(lambda x: x[None], tree)


def at_time(tree: Tree, time: int | slice) -> Tree:
    return jax.tree.map(lambda x: x[time], tree)
