"""What E3B and NGU share: features of a view, learned by guessing the actions between views."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.base import Bonus
from rrm.bonuses.fitting import action_errors, fit
from rrm.config.schemas.base import Count, LearnedBonusOptions
from rrm.core.optimiser import Trainable
from rrm.core.statistics import Standardiser
from rrm.core.types import Array, Sequence, Tree
from rrm.networks.layers import MLP, Encoder, Network, dense, merge_time


class InverseDynamicsOptions(LearnedBonusOptions):
    features: Count = 32
    """Length of the feature vector φ(o)."""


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


class FeatureState(struct.PyTreeNode):
    standardise: Standardiser
    model: Trainable
    episodes: Tree  # what `score` keeps, or None in saved weights


class InverseDynamicsBonus(Bonus):
    """Extras are the scores, which a replayed step keeps. The carry is the last observation."""

    Options: ClassVar[type[InverseDynamicsOptions]] = InverseDynamicsOptions

    @property
    def network(self) -> InverseDynamics:
        return InverseDynamics(self.options.width, self.options.features, self.context.actions.size)

    def unvisited(self, batch: int) -> Tree:
        raise NotImplementedError

    def score(self, episodes: Tree, phi: Array, starts: Array) -> tuple[Tree, Array]:
        """Return the episodes after features [T, B, D], and the features' scores [T, B]."""
        raise NotImplementedError

    def _apply(self, state: FeatureState, params: Tree, sequence: Sequence) -> tuple[Array, Array]:
        """φ of each arrival, and the guess at the action that led to it."""
        obs = jnp.concatenate([sequence.bonus_carry[None], state.standardise(sequence.steps.obs)])
        phi, guess = self.network.apply(params, jnp.clip(obs, -5.0, 5.0))
        return phi[1:], guess

    def init(self, key: Array, sample: Sequence) -> FeatureState:
        standardise = Standardiser.fit(sample.steps.obs)
        params = self.network.init(key, jnp.zeros((2, 1, *standardise.mean.shape)))
        return FeatureState(standardise, Trainable.create(params), self.unvisited(sample.shape[1]))

    def initial_carry(self, state: FeatureState, batch: int) -> Array:
        return jnp.zeros((batch, *state.standardise.mean.shape))

    def observe(
        self, state: FeatureState, sequence: Sequence, key: Array
    ) -> tuple[FeatureState, Array]:
        phi = self._apply(state, state.model.params, sequence)[0]
        episodes = self.unvisited(sequence.shape[1]) if state.episodes is None else state.episodes
        episodes, scores = self.score(episodes, phi, sequence.steps.start)
        return state.replace(episodes=episodes), scores

    def rewards(self, state: FeatureState, sequence: Sequence) -> tuple[Array, Tree]:
        return sequence.extras, state.standardise(sequence.steps.obs[-1])

    def train(
        self, state: FeatureState, sequence: Sequence, key: Array
    ) -> tuple[FeatureState, Array]:
        def errors(params: Tree, batch: Sequence) -> Array:
            guess = self._apply(state, params, batch)[1]
            return action_errors(self.context.actions, guess, batch.steps)

        model, loss = fit(state.model, errors, sequence, self.options)
        return state.replace(model=model), loss

    def weights(self, state: FeatureState) -> FeatureState:
        return FeatureState(state.standardise, state.model.without_optimiser(), None)
