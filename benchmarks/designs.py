"""Candidates for a bonus that needs no tuning, which `benchmarks.one_setting` tries.

None reads a hidden state. Each has TRAIL's slow memory, and NovelD's options.
"""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp

from rrm.bonuses.base import Bonus, BonusContext
from rrm.bonuses.composite import Product
from rrm.bonuses.counts import Counts, CountsOptions
from rrm.bonuses.deir import novelty
from rrm.bonuses.ellipse import Ellipse, EllipseOptions, EllipseState, Episodes
from rrm.bonuses.first_visit import FirstVisit
from rrm.bonuses.noveld import NovelD, NovelDOptions, Rise
from rrm.bonuses.trail import Trail, TrailOptions
from rrm.core.episodic_memory import EpisodicMemory
from rrm.core.first_visits import MOST_PLACES, first_visits, no_visits
from rrm.core.hashing import hash_observation
from rrm.core.statistics import Moments, unit_norm
from rrm.core.types import Array, Sequence, Tree, shift_in, where
from rrm.memories.feed_forward import FeedForward

PATH = EllipseOptions(scale=1)
VIEWS = CountsOptions(over="observations", scale=1)


class Design(Product):
    Options = NovelDOptions
    needs_memory, needs_parts = True, False
    default_memory = Trail.default_memory

    @property
    def on_views(self) -> tuple[Any, BonusContext]:
        """Return the options and the context of a part that reads no history."""
        memory = FeedForward(FeedForward.Options(size=32))
        return self.options.model_copy(update={"scale": 1.0}), replace(self.context, memory=memory)


class AlongThePath(Ellipse):
    """Scores the slow memory's states in some other way than by ellipses."""

    def unvisited(self, batch: int) -> Tree:
        raise NotImplementedError

    def score(self, state: EllipseState, views: Array, path: Array, sequence: Sequence) -> Tree:
        """Return what it keeps of the episodes, and the scores."""
        raise NotImplementedError

    def _fresh(self, standardise: Any, batch: int) -> Episodes:
        return super()._fresh(standardise, batch).replace(inverse=self.unvisited(batch))

    def observe(self, state: EllipseState, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        steps, now = sequence.steps, state.episodes
        now = now or self._fresh(state.standardise, sequence.shape[1])
        views = jnp.clip(state.standardise(steps.obs), -5.0, 5.0).reshape(*sequence.shape, -1)
        views = unit_norm(views)
        inputs = self.inputs(views, now.view, steps)
        path = self.memory.unroll(state.memory, now.memory, inputs, steps.start)
        kept, scores = self.score(state.replace(episodes=now), views, path, sequence)
        return state.replace(episodes=Episodes(path[-1], views[-1], kept)), scores


class FirstVisitOnPath(AlongThePath):
    """1 on an episode's first visit to a view within one of 256 regions of the memory."""

    def unvisited(self, batch: int) -> Tree:
        return jnp.ones(batch, jnp.int32), no_visits(batch, MOST_PLACES)

    def score(self, state: Any, views: Array, path: Array, sequence: Sequence) -> Tree:
        episode, visits = state.episodes.inverse
        region = hash_observation(path @ state.waves[:, :8] > 0, 2)
        places = jnp.int32((hash_observation(sequence.steps.obs, 2) ^ region) % MOST_PLACES)
        episodes = episode + sequence.steps.start.cumsum(0)
        first, visits = first_visits(visits, episodes, places)
        return (episodes[-1], visits), jnp.float32(first)


class FrozenRatio(AlongThePath):
    """DEIR's ratio, over a random projection of the view and the slow memory."""

    def unvisited(self, batch: int) -> EpisodicMemory:
        return EpisodicMemory.empty(batch, 1024, 2 * self.memory.options.size)

    def score(self, state: Any, views: Array, path: Array, sequence: Sequence) -> Tree:
        starts, now = sequence.steps.start, state.episodes
        projection = jax.random.normal(jax.random.key(0), (views.shape[-1], path.shape[-1]))
        before = where(starts, 0.0, shift_in(now.memory, path))
        memory, ratio = novelty(now.inverse, unit_norm(views @ projection), before, starts)
        return memory, jnp.log1p(ratio)  # the memory moves so slowly that some ratios are huge


class GatedTrail(Design):
    """TRAIL's path, paid only on an episode's first visit to a view."""

    @property
    def parts(self) -> list[Bonus]:
        return [Ellipse(PATH, self.context), FirstVisit(VIEWS, self.context)]


class NovelDOnPath(Design):
    """NovelD, for which a view is new again once the slow memory has moved on."""

    @property
    def parts(self) -> list[Bonus]:
        return [Rise(*self.on_views), FirstVisitOnPath(PATH, self.context)]


class FrozenDEIR(Design):
    @property
    def parts(self) -> list[Bonus]:
        return [FrozenRatio(PATH, self.context)]


class CountedRatio(Design):
    """The frozen ratio, over the square root of the run's visits to the view."""

    @property
    def parts(self) -> list[Bonus]:
        return [FrozenRatio(PATH, self.context), Counts(VIEWS, self.context)]


class MildlyCountedRatio(CountedRatio):
    """The frozen ratio, over the fourth root of those visits."""

    def combine(self, scores: list[Array]) -> Array:
        return scores[0] * jnp.sqrt(scores[1])


class RisingRatio(Design):
    """NovelD, with the frozen ratio in place of the first visit."""

    @property
    def parts(self) -> list[Bonus]:
        return [FrozenRatio(PATH, self.context), Rise(*self.on_views)]


class TrailPlusNovelD(Design):
    """The sum of both, each in units of its running deviation."""

    @property
    def parts(self) -> list[Bonus]:
        return [Trail(TrailOptions(scale=1), self.context), NovelD(*self.on_views)]

    def _scores(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        each = self._each(state, sequence)
        scores, carries = zip(*(part.rewards(*own) for part, *own in each), strict=True)
        return jnp.where(sequence.steps.start[..., None], 0.0, jnp.stack(scores, -1)), carries

    def init(self, key: Array, sample: Sequence) -> Tree:
        return super().init(key, sample), Moments.empty((len(self.parts),))

    def initial_carry(self, state: Tree, batch: int) -> Tree:
        return super().initial_carry(state[0], batch)

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Tree]:
        parts, extras = super().observe(state[0], sequence, key)
        scores = self._scores(parts, sequence.replace(extras=extras))[0]
        return (parts, state[1].add(scores)), extras

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        scores, carries = self._scores(state[0], sequence)
        return jnp.sum(scores / state[1].deviation, -1), carries

    def train(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        parts, loss = super().train(state[0], sequence, key)
        return (parts, state[1]), loss

    def metrics(self, state: Tree, sequence: Sequence) -> dict[str, Array]:
        return {}

    def weights(self, state: Tree) -> Tree:
        return super().weights(state[0]), state[1]
