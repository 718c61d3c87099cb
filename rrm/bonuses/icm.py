"""A recurrent intrinsic curiosity module (Pathak et al., 2017)."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.base import Bonus
from rrm.bonuses.fitting import action_errors, fit
from rrm.config.schemas.base import Count, LearnedBonusOptions, Share
from rrm.core.optimiser import Trainable
from rrm.core.statistics import Standardiser
from rrm.core.types import Array, Sequence, Tree, at_time, shift_in
from rrm.networks.layers import GRU, MLP, Encoder, Network, dense, merge_time


class ICMOptions(LearnedBonusOptions):
    features: Count = 32
    """Length of the feature vector φ(o)."""
    forward_weight: Share = 0.2
    """The forward model's share of the loss. The inverse model has the rest."""
    predictable: bool = True
    """Let the forward loss shape its own target, so that φ drops what can't be predicted."""


class Curiosity(Network):
    width: int
    features: int
    predictable: bool

    @nn.compact
    def __call__(self, carry: Array, obs: Array, actions: Array, starts: Array) -> Tree:
        """The next carry, forward errors [T, B] and the inverse model's guesses [T, B, A]."""
        flat_actions = merge_time(actions)
        phi = jnp.tanh(dense(self.features, 1.0)(Encoder(self.width)(merge_time(obs))))
        last, states = GRU()(carry, jnp.concatenate([phi, flat_actions], 1), starts)
        # The state after an arrival has read the action, which is the inverse model's answer.
        before = merge_time(shift_in(carry, states.reshape(*starts.shape, -1)))
        predicted = MLP((self.width,), self.features)(jnp.concatenate([before, flat_actions], 1))
        guess = MLP((self.width,), actions.shape[-1])(jnp.concatenate([before, phi], 1))
        target = phi if self.predictable else jax.lax.stop_gradient(phi)
        errors = jnp.mean((predicted - target) ** 2, -1)
        return last, errors.reshape(starts.shape), guess.reshape(actions.shape)


class ICMState(struct.PyTreeNode):
    standardise: Standardiser
    model: Trainable


class ICM(Bonus):
    """The bonus is the forward model's error. Starts are left out, so no pair spans episodes."""

    Options = ICMOptions

    @property
    def network(self) -> Curiosity:
        return Curiosity(self.options.width, self.options.features, self.options.predictable)

    def _arguments(self, standardise: Standardiser, sequence: Sequence) -> tuple[Array, ...]:
        steps = sequence.steps
        obs = jnp.clip(standardise(steps.obs), -5.0, 5.0)
        return sequence.bonus_carry, obs, self.context.actions.encode_previous(steps), steps.start

    def init(self, key: Array, sample: Sequence) -> ICMState:
        standardise = Standardiser.fit(sample.steps.obs)
        carry = self.initial_carry(None, sample.shape[1])
        example = Sequence(at_time(sample.steps, slice(1)), bonus_carry=carry)
        params = self.network.init(key, *self._arguments(standardise, example))
        return ICMState(standardise, Trainable.create(params))

    def initial_carry(self, state: Tree, batch: int) -> Array:
        return jnp.zeros((batch, self.options.width))

    def rewards(self, state: ICMState, sequence: Sequence) -> tuple[Array, Tree]:
        arguments = self._arguments(state.standardise, sequence)
        carry, errors, _ = self.network.apply(state.model.params, *arguments)
        return errors, carry

    def train(self, state: ICMState, sequence: Sequence, key: Array) -> tuple[ICMState, Array]:
        def errors(params: Tree, batch: Sequence) -> Array:
            arguments = self._arguments(state.standardise, batch)
            _, forward, guess = self.network.apply(params, *arguments)
            inverse = action_errors(self.context.actions, guess, batch.steps)
            weight = self.options.forward_weight
            return weight * forward + (1 - weight) * inverse

        model, loss = fit(state.model, errors, sequence, self.options)
        return state.replace(model=model), loss

    def weights(self, state: ICMState) -> ICMState:
        return state.replace(model=state.model.without_optimiser())
