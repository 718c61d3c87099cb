"""Random network distillation (Burda et al., 2019), with any frozen memory as the target."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.fitting import fit
from rrm.bonuses.frozen import Frozen, MemoryBonus, Predictor
from rrm.core.optimiser import Trainable
from rrm.core.types import Array, Sequence, TimeStep, Tree, at_time


class RNDState(struct.PyTreeNode):
    frozen: Frozen
    predictor: Trainable


class RND(MemoryBonus):
    """The bonus is the predictor's mean squared error. Extras are the memory's states."""

    @property
    def network(self) -> Predictor:
        return Predictor(self.options.width, self.memory.options.size)

    def init(self, key: Array, sample: Sequence) -> RNDState:
        frozen_key, predictor_key = jax.random.split(key)
        frozen = self.freeze(frozen_key, sample)
        steps = at_time(sample.steps, slice(1))
        carry = self.initial_carry(None, sample.shape[1])[1]
        inputs = self.predictor_inputs(frozen, steps)
        params = self.network.init(predictor_key, carry, inputs, steps.start)
        return RNDState(frozen, Trainable.create(params))

    def observe(self, state: RNDState, sequence: Sequence, key: Array) -> tuple[RNDState, Array]:
        return state, self.remember(state.frozen, sequence)

    def _errors(self, frozen: Frozen, params: Tree, sequence: Sequence) -> tuple[Array, Array]:
        inputs = self.predictor_inputs(frozen, sequence.steps)
        carry, predicted = self.network.apply(
            params, sequence.bonus_carry[1], inputs, sequence.steps.start
        )
        return jnp.mean((predicted - self.memory.output(sequence.extras)) ** 2, -1), carry

    def rewards(self, state: RNDState, sequence: Sequence) -> tuple[Array, Tree]:
        errors, carry = self._errors(state.frozen, state.predictor.params, sequence)
        return errors, (sequence.extras[-1], carry)

    def train(self, state: RNDState, sequence: Sequence, key: Array) -> tuple[RNDState, Array]:
        predictor, loss = fit(
            state.predictor,
            lambda params, batch: self._errors(state.frozen, params, batch)[0],
            sequence,
            self.options,
        )
        return state.replace(predictor=predictor), loss

    def weights(self, state: RNDState) -> RNDState:
        return state.replace(predictor=state.predictor.without_optimiser())


class ObservationRND(RND):
    """This is RND as other bonuses use it, on observations without the actions between them."""

    def inputs(self, frozen: Frozen, steps: TimeStep) -> Array:
        """Treat every arrival as a start, at which no action is read."""
        return super().inputs(frozen, steps.replace(start=jnp.ones_like(steps.start)))
