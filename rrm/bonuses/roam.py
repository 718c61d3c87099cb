"""ROAM: DEIR's ratio over a frozen memory, damped by the run's visits to the observation."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.base import Bonus
from rrm.bonuses.composite import Product
from rrm.bonuses.counts import Counts, CountsOptions
from rrm.bonuses.deir import novelty
from rrm.bonuses.paths import SLOW_MEMORY, Path, unit_views
from rrm.config.schemas.base import BonusOptions, Count
from rrm.core.episodic_memory import EpisodicMemory
from rrm.core.statistics import Standardiser, unit_norm
from rrm.core.types import Array, Sequence, Tree, shift_in, where

OBSERVATIONS = CountsOptions(over="observations", scale=1)


class RoamOptions(BonusOptions):
    window: Count = 1024
    """The most steps of an episode that a view is compared with."""


class Episodes(struct.PyTreeNode):
    memory: Array  # [B, D]
    view: Array  # [B, K], the latest
    earlier: EpisodicMemory


class RatioState(struct.PyTreeNode):
    standardise: Standardiser
    memory: Tree
    episodes: Episodes | None


class FrozenRatio(Bonus):
    """It trains nothing. Extras are the scores, so a replayed step keeps its own."""

    Options = RoamOptions
    needs_memory = True

    @property
    def episodic(self) -> bool:
        return True

    @property
    def path(self) -> Path:
        return Path(self.context)

    def _fresh(self, standardise: Standardiser, batch: int) -> Episodes:
        size = self.path.memory.options.size
        return Episodes(
            jnp.zeros((batch, size)),
            jnp.zeros((batch, standardise.mean.size)),
            EpisodicMemory.empty(batch, self.options.window, 2 * size),
        )

    def init(self, key: Array, sample: Sequence) -> RatioState:
        standardise = Standardiser.fit(sample.steps.obs)
        # The keys, here and for the projection, are those of the runs that chose this design.
        memory = self.path.init(jax.random.split(key)[0], standardise.mean.size)
        return RatioState(standardise, memory, self._fresh(standardise, sample.shape[1]))

    def observe(self, state: RatioState, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        steps = sequence.steps
        now = state.episodes or self._fresh(state.standardise, sequence.shape[1])
        views = unit_views(state.standardise, sequence)
        after = self.path.follow(state.memory, now.memory, now.view, views, steps)
        projection = jax.random.normal(jax.random.key(0), (views.shape[-1], after.shape[-1]))
        before = where(steps.start, 0.0, shift_in(now.memory, after))
        earlier, ratio = novelty(now.earlier, unit_norm(views @ projection), before, steps.start)
        scores = jnp.log1p(ratio)  # the memory moves so slowly that some ratios are huge
        return state.replace(episodes=Episodes(after[-1], views[-1], earlier)), scores

    def rewards(self, state: RatioState, sequence: Sequence) -> tuple[Array, Tree]:
        return sequence.extras, ()

    def weights(self, state: RatioState) -> RatioState:
        return state.replace(episodes=None)


class Roam(Product):
    Options = RoamOptions
    needs_memory, needs_parts = True, False
    default_memory = SLOW_MEMORY

    @property
    def parts(self) -> list[Bonus]:
        ratio = self.options.model_copy(update={"scale": 1.0})
        return [FrozenRatio(ratio, self.context), Counts(OBSERVATIONS, self.context)]

    def combine(self, scores: list[Array]) -> Array:
        """Divide the ratio by the fourth root of the visits, as `Counts` gives N^(−½)."""
        ratio, rarity = scores
        return ratio * jnp.sqrt(rarity)
