"""What RND and CFN share: a frozen memory of the history, and a network that learns beside it."""

from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.base import Bonus, BonusContext
from rrm.config.schemas.base import LearnedBonusOptions
from rrm.core.statistics import Standardiser, unit_norm
from rrm.core.types import Array, Sequence, TimeStep, Tree
from rrm.networks.layers import GRU, MLP, Network, dense, merge_time

LIFT = 0.5  # the constant entry of x, beside an observation of about unit length


class MemoryBonusOptions(LearnedBonusOptions):
    keep_size: bool = True
    """Give the memory's input a constant entry, so that scaling it to unit norm loses nothing."""


class Frozen(struct.PyTreeNode):
    standardise: Standardiser
    memory: Tree


class Predictor(Network):
    """A GRU where the carry has width, and otherwise an MLP of the same depth."""

    width: int
    outputs: int

    @nn.compact
    def __call__(self, carry: Array, inputs: Array, starts: Array) -> tuple[Array, Array]:
        """[B, H], [T, B, K], [T, B] -> the next carry, and predictions [T, B, outputs]."""
        x = nn.relu(dense(self.width)(merge_time(inputs)))
        if carry.shape[-1]:
            carry, x = GRU()(carry, x, starts)
        else:
            x = nn.relu(dense(self.width)(x))
        return carry, MLP((self.width,), self.outputs, 0.01)(x).reshape(*starts.shape, -1)


class MemoryBonus(Bonus):
    """Its state has a `frozen` field, and its carry is (the memory's, the predictor's)."""

    Options: ClassVar[type[MemoryBonusOptions]] = MemoryBonusOptions
    needs_memory = True

    def __init__(self, options: Any, context: BonusContext) -> None:
        super().__init__(options, context)
        assert context.memory is not None, "the config gives every MemoryBonus a memory"
        self.memory = context.memory

    @property
    def carry_size(self) -> int:
        return self.options.width if self.memory.recurrent else 0

    def freeze(self, key: Array, sample: Sequence) -> Frozen:
        input_size = (
            sample.steps.obs[0, 0].size + self.context.actions.size + self.options.keep_size
        )
        return Frozen(Standardiser.fit(sample.steps.obs), self.memory.init(key, input_size))

    def initial_carry(self, state: Tree, batch: int) -> Tree:
        return jnp.zeros((batch, self.memory.options.size)), jnp.zeros((batch, self.carry_size))

    def inputs(self, frozen: Frozen, steps: TimeStep) -> Array:
        """x [T, B, K] of unit norm, shared equally by the observation and the action before it."""
        obs = jnp.clip(frozen.standardise(steps.obs), -5.0, 5.0).reshape(*steps.start.shape, -1)
        action = self.context.actions.encode_previous(steps)
        if self.options.keep_size:
            lift = jnp.full((*steps.start.shape, 1), LIFT)
            return unit_norm(jnp.concatenate([obs / obs.shape[-1] ** 0.5, action, lift], -1))
        share = jnp.where(jnp.any(action != 0, axis=-1, keepdims=True), 0.5**0.5, 1.0)
        return share * jnp.concatenate([unit_norm(obs), unit_norm(action)], axis=-1)

    def predictor_inputs(self, frozen: Frozen, steps: TimeStep) -> Array:
        """x, scaled so that its entries are of order 1."""
        x = self.inputs(frozen, steps)
        return x * x.shape[-1] ** 0.5

    def remember(self, frozen: Frozen, sequence: Sequence) -> Array:
        """The frozen memory's state after each arrival, [T, B, D]."""
        x, starts = self.inputs(frozen, sequence.steps), sequence.steps.start
        return jax.lax.stop_gradient(
            self.memory.unroll(frozen.memory, sequence.bonus_carry[0], x, starts)
        )
