"""Exploration via elliptical episodic bonuses (Henaff et al., 2022)."""

import flax.linen as nn
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.base import Bonus
from rrm.bonuses.fitting import action_errors, fit
from rrm.config.schemas.base import Count, LearnedBonusOptions, Rate
from rrm.core import ellipses
from rrm.core.optimiser import Trainable
from rrm.core.statistics import Standardiser, unit_norm
from rrm.core.types import Array, Sequence, Tree
from rrm.networks.layers import MLP, Encoder, Network, dense, merge_time


class E3BOptions(LearnedBonusOptions):
    features: Count = 32
    """Length of the feature vector φ(o)."""
    ridge: Rate = 0.1
    """Each episode's C starts as this times the identity."""
    unit_features: bool = True
    """Scale φ to length 1 for the ellipse, so that `ridge` means the same on every task."""


class InverseDynamics(Network):
    width: int
    features: int
    actions: int

    @nn.compact
    def __call__(self, obs: Array) -> tuple[Array, Array]:
        """[T, B, ...] -> φ [T, B, D], and a guess at each action between two, [T − 1, B, A]."""
        phi = dense(self.features, 1.0)(Encoder(self.width)(merge_time(obs)))
        columns = obs.shape[1]
        pairs = jnp.concatenate([phi[:-columns], phi[columns:]], 1)
        guess = MLP((self.width,), self.actions)(pairs)
        return phi.reshape(-1, columns, self.features), guess.reshape(-1, columns, self.actions)


class E3BState(struct.PyTreeNode):
    standardise: Standardiser
    model: Trainable
    inverse: Array | None  # C⁻¹ of each environment's episode


class E3B(Bonus):
    """Extras are the scores, which a replayed step keeps. The carry is the last observation."""

    Options = E3BOptions

    @property
    def episodic(self) -> bool:
        return True

    @property
    def network(self) -> InverseDynamics:
        return InverseDynamics(self.options.width, self.options.features, self.context.actions.size)

    def _unvisited(self, batch: int) -> Array:
        return ellipses.unvisited(batch, self.options.features, self.options.ridge)

    def _apply(self, state: E3BState, params: Tree, sequence: Sequence) -> tuple[Array, Array]:
        """φ of each arrival, and the guess at the action that led to it."""
        obs = jnp.concatenate([sequence.bonus_carry[None], state.standardise(sequence.steps.obs)])
        phi, guess = self.network.apply(params, jnp.clip(obs, -5.0, 5.0))
        return phi[1:], guess

    def init(self, key: Array, sample: Sequence) -> E3BState:
        standardise = Standardiser.fit(sample.steps.obs)
        params = self.network.init(key, jnp.zeros((2, 1, *standardise.mean.shape)))
        return E3BState(standardise, Trainable.create(params), self._unvisited(sample.shape[1]))

    def initial_carry(self, state: E3BState, batch: int) -> Array:
        return jnp.zeros((batch, *state.standardise.mean.shape))

    def observe(self, state: E3BState, sequence: Sequence, key: Array) -> tuple[E3BState, Array]:
        phi = self._apply(state, state.model.params, sequence)[0]
        phi = unit_norm(phi) if self.options.unit_features else phi
        inverse = self._unvisited(sequence.shape[1]) if state.inverse is None else state.inverse
        inverse, scores = ellipses.episodic(inverse, phi, sequence.steps.start, self.options.ridge)
        return state.replace(inverse=inverse), scores

    def rewards(self, state: E3BState, sequence: Sequence) -> tuple[Array, Tree]:
        return sequence.extras, state.standardise(sequence.steps.obs[-1])

    def train(self, state: E3BState, sequence: Sequence, key: Array) -> tuple[E3BState, Array]:
        def errors(params: Tree, batch: Sequence) -> Array:
            guess = self._apply(state, params, batch)[1]
            return action_errors(self.context.actions, guess, batch.steps)

        model, loss = fit(state.model, errors, sequence, self.options)
        return state.replace(model=model), loss

    def weights(self, state: E3BState) -> E3BState:
        return E3BState(state.standardise, state.model.without_optimiser(), None)
