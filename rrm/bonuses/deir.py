"""DEIR (Wan et al., 2023): how much the view has changed, for how much the history has."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax import struct

from rrm.bonuses.base import Bonus
from rrm.bonuses.fitting import fit
from rrm.config.schemas.base import Count, LearnedBonusOptions
from rrm.core.episodic_memory import EpisodicMemory, squared_distances
from rrm.core.hashing import hash_observation
from rrm.core.optimiser import Trainable
from rrm.core.statistics import Standardiser, masked_mean
from rrm.core.types import Array, Sequence, Tree, at_time, shift_in, where
from rrm.networks.layers import GRU, MLP, Encoder, Network, dense, merge_time

EPSILON = 1e-6
TRIES = 2  # to draw a false view that differs from the true one


class DEIROptions(LearnedBonusOptions):
    features: Count = 32
    """Length of a view's embedding e, and of the GRU's state h."""
    window: Count = 1024
    """The most steps of an episode that a view is compared with."""


class Discriminator(Network):
    width: int
    features: int

    def setup(self) -> None:
        self.encoder = Encoder(self.width)
        self.projection = dense(self.features)
        self.norm = nn.LayerNorm()
        self.gru = GRU()
        self.judge = MLP((self.width, self.width), 1)

    def embed(self, carry: Array, obs: Array, starts: Array) -> tuple[Array, Array, Array]:
        """Return e of each arrival, and h before it and after it, each [T, B, D]."""
        views = nn.relu(self.norm(self.projection(self.encoder(merge_time(obs)))))
        after = self.gru(carry, views, starts)[1].reshape(*starts.shape, -1)
        return views.reshape(after.shape), where(starts, 0.0, shift_in(carry, after)), after

    def __call__(
        self, carry: Array, obs: Array, starts: Array, actions: Array, false: Array
    ) -> Array:
        """Return logits [2, T, B] that an arrival is true, for itself and for a false one.

        `false` [T · B] says which arrival's view stands in for each one's own.
        """
        views, before, after = map(merge_time, self.embed(carry, obs, starts))
        instead = self.gru(before, views[false], jnp.zeros((1, len(views)), bool))[1]
        triples = [jnp.concatenate([before, x, merge_time(actions)], 1) for x in (after, instead)]
        return self.judge(jnp.concatenate(triples)).reshape(2, *starts.shape)


def novelty(
    memory: EpisodicMemory, views: Array, before: Array, starts: Array
) -> tuple[EpisodicMemory, Array]:
    """Return the least ‖eᵢ − e‖² / (‖hᵢ − h‖ + ε) over each arrival's earlier ones, [T, B]."""
    memory, held, earlier = memory.add(jnp.concatenate([views, before], -1), starts)
    seen, come = (squared_distances(part, len(starts)) for part in jnp.split(held, 2, -1))
    least = jnp.min(jnp.where(earlier, seen / (jnp.sqrt(come) + EPSILON), jnp.inf), -1).T
    return memory, jnp.where(jnp.isinf(least), 0.0, least)


def false_views(codes: Array, novel: Array, draws: Array) -> tuple[Array, Array]:
    """Pick a novel arrival for each of N by uniform draws [N, tries], and say if it differs."""
    counts = novel.cumsum()
    picks = jnp.searchsorted(counts, jnp.int32(draws * counts[-1]) + 1) % len(codes)
    differs = codes[picks] != codes[:, None]
    return picks[jnp.arange(len(codes)), differs.argmax(1)], differs.any(1)


class DEIRState(struct.PyTreeNode):
    standardise: Standardiser
    model: Trainable
    memory: EpisodicMemory | None


class DEIR(Bonus):
    """Extras are the scores, which a replayed step keeps, and h. The carry is the last h."""

    Options = DEIROptions

    @property
    def episodic(self) -> bool:
        return True

    @property
    def network(self) -> Discriminator:
        return Discriminator(self.options.width, self.options.features)

    def _no_memories(self, batch: int) -> EpisodicMemory:
        return EpisodicMemory.empty(batch, self.options.window, 2 * self.options.features)

    def _history(self, standardise: Standardiser, sequence: Sequence) -> tuple[Array, ...]:
        obs = jnp.clip(standardise(sequence.steps.obs), -5.0, 5.0)
        return sequence.bonus_carry, obs, sequence.steps.start

    def init(self, key: Array, sample: Sequence) -> DEIRState:
        standardise, columns = Standardiser.fit(sample.steps.obs), sample.shape[1]
        first = Sequence(at_time(sample.steps, slice(1)), None, self.initial_carry(None, columns))
        actions = self.context.actions.encode_previous(first.steps)
        history = self._history(standardise, first)
        params = self.network.init(key, *history, actions, jnp.arange(columns))
        return DEIRState(standardise, Trainable.create(params), self._no_memories(columns))

    def initial_carry(self, state: Tree, batch: int) -> Array:
        return jnp.zeros((batch, self.options.features))

    def observe(self, state: DEIRState, sequence: Sequence, key: Array) -> tuple[DEIRState, Tree]:
        history = self._history(state.standardise, sequence)
        views, before, after = self.network.apply(state.model.params, *history, method="embed")
        memory = state.memory or self._no_memories(sequence.shape[1])
        memory, scores = novelty(memory, views, before, sequence.steps.start)
        return state.replace(memory=memory), (scores, after)

    def rewards(self, state: DEIRState, sequence: Sequence) -> tuple[Array, Tree]:
        scores, after = sequence.extras
        return scores, after[-1]

    def train(self, state: DEIRState, sequence: Sequence, key: Array) -> tuple[DEIRState, Array]:
        def errors(params: Tree, batch: Sequence) -> Array:
            false, differs = false_views(*map(merge_time, batch.extras))
            actions = self.context.actions.encode_previous(batch.steps)
            history = self._history(state.standardise, batch)
            true, fake = self.network.apply(params, *history, actions, false)
            entropy = optax.sigmoid_binary_cross_entropy
            return differs.reshape(batch.shape) * (entropy(true, 1.0) + entropy(fake, 0.0)) / 2

        scores, starts = sequence.extras[0], sequence.steps.start
        novel = starts | (scores >= masked_mean(scores, ~starts))
        draws = jax.random.uniform(key, (*sequence.shape, TRIES))
        lesson = sequence.replace(extras=(hash_observation(sequence.steps.obs, 2), novel, draws))
        model, loss = fit(state.model, errors, lesson, self.options)
        return state.replace(model=model), loss

    def weights(self, state: DEIRState) -> DEIRState:
        return DEIRState(state.standardise, state.model.without_optimiser(), None)
