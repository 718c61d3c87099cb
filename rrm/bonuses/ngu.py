"""Never Give Up's bonus (Badia et al., 2020): an episodic pseudo-count, times RND's novelty."""

import jax
import jax.numpy as jnp

from rrm.bonuses.base import Bonus
from rrm.bonuses.composite import Product
from rrm.bonuses.frozen import MemoryBonusOptions
from rrm.bonuses.inverse_dynamics import InverseDynamicsBonus, InverseDynamicsOptions
from rrm.bonuses.rnd import ObservationRND, RNDState
from rrm.config.schemas.base import Count
from rrm.core.episodic_memory import EpisodicMemory, squared_distances
from rrm.core.statistics import Moments
from rrm.core.types import Array, Sequence, Tree

# The paper's constants: ξ, ε, c, s_m and L.
CLUSTER, KERNEL, LEAST_COUNT, MOST_SIMILARITY, MOST_NOVELTY = 0.008, 1e-4, 0.001, 8.0, 5.0


class NGUOptions(MemoryBonusOptions, InverseDynamicsOptions):
    neighbours: Count = 10
    """How many of the episode's nearest embeddings are counted."""
    window: Count = 1024
    """The most steps of an episode that a view is compared with."""


class PseudoCount(InverseDynamicsBonus):
    """Its episodes are a memory of embeddings, and the sum and number of all nearest distances."""

    Options = NGUOptions

    def unvisited(self, batch: int) -> Tree:
        options = self.options
        return EpisodicMemory.empty(batch, options.window, options.features), jnp.zeros(2)

    def score(self, episodes: Tree, phi: Array, starts: Array) -> tuple[Tree, Array]:
        memory, held, earlier = episodes[0].add(phi, starts)
        nearness = jnp.where(earlier, -squared_distances(held, len(starts)), -jnp.inf)
        nearest = -jax.lax.top_k(nearness, min(self.options.neighbours, self.options.window))[0]
        found = jnp.isfinite(nearest)
        totals = episodes[1] + jnp.stack([jnp.sum(nearest, where=found), found.sum()])
        usual = jnp.maximum(totals[0] / jnp.maximum(totals[1], 1), 1e-12)
        kernel = KERNEL / (jnp.maximum(nearest / usual - CLUSTER, 0) + KERNEL)
        similarity = jnp.sqrt(kernel.sum(-1)) + LEAST_COUNT
        counted = found.any(-1) & (similarity <= MOST_SIMILARITY)
        return (memory, totals), jnp.where(counted, 1 / similarity, 0.0).T


class Modulator(ObservationRND):
    """1 + RND's error in standard deviations above its mean, kept within [1, L]."""

    Options = NGUOptions

    def init(self, key: Array, sample: Sequence) -> Tree:
        return super().init(key, sample), Moments.empty()

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        rnd, moments = state
        extras = super().observe(rnd, sequence, key)[1]
        errors = super().rewards(rnd, sequence.replace(extras=extras))[0]
        return (rnd, moments.add(errors)), extras

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        rnd, moments = state
        errors, carry = super().rewards(rnd, sequence)
        return jnp.clip(1 + (errors - moments.mean) / moments.deviation, 1, MOST_NOVELTY), carry

    def train(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        rnd, loss = super().train(state[0], sequence, key)
        return (rnd, state[1]), loss

    def weights(self, state: Tree) -> Tree:
        rnd: RNDState = super().weights(state[0])
        return rnd, state[1]


class NGU(Product):
    Options = NGUOptions
    needs_memory, needs_parts = True, False
    default_memory = {"name": "fc"}  # noqa: RUF012

    @property
    def parts(self) -> list[Bonus]:
        options = self.options.model_copy(update={"scale": 1.0})
        return [PseudoCount(options, self.context), Modulator(options, self.context)]
