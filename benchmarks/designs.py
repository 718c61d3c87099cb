"""Candidates for a bonus that needs no tuning, which `benchmarks.one_setting` tries.

None reads a hidden state. Each has TRAIL's slow memory. The best is built in as `roam`.
"""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp

from rrm.bonuses.base import Bonus, BonusContext
from rrm.bonuses.composite import Product
from rrm.bonuses.counts import Counts, CountsOptions
from rrm.bonuses.ellipse import Ellipse, EllipseOptions, EllipseState, Episodes
from rrm.bonuses.first_visit import FirstVisit
from rrm.bonuses.noveld import NovelD, NovelDOptions, Rise
from rrm.bonuses.paths import unit_views
from rrm.bonuses.roam import FrozenRatio, Roam, RoamOptions
from rrm.bonuses.trail import Trail, TrailOptions
from rrm.core.first_visits import MOST_PLACES, first_visits, no_visits
from rrm.core.hashing import hash_observation
from rrm.core.statistics import Moments
from rrm.core.types import Array, Sequence, Tree
from rrm.memories.feed_forward import FeedForward

PATH = EllipseOptions(scale=1)
RATIO = RoamOptions(scale=1)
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


class FirstVisitOnPath(Ellipse):
    """Pays 1 on an episode's first visit to a view within one of 256 regions of the memory."""

    def _fresh(self, standardise: Any, batch: int) -> Episodes:
        unvisited = jnp.ones(batch, jnp.int32), no_visits(batch, MOST_PLACES)
        return super()._fresh(standardise, batch).replace(inverse=unvisited)

    def observe(self, state: EllipseState, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        steps = sequence.steps
        now: Any = state.episodes or self._fresh(state.standardise, sequence.shape[1])
        views = unit_views(state.standardise, sequence)
        path = self.path.follow(state.memory, now.memory, now.view, views, steps)
        episode, visits = now.inverse
        region = hash_observation(path @ state.waves[:, :8] > 0, 2)
        places = jnp.int32((hash_observation(steps.obs, 2) ^ region) % MOST_PLACES)
        episodes = episode + steps.start.cumsum(0)
        first, visits = first_visits(visits, episodes, places)
        now = now.replace(memory=path[-1], view=views[-1], inverse=(episodes[-1], visits))
        return state.replace(episodes=now), jnp.float32(first)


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
        return [FrozenRatio(RATIO, self.context)]


class CountedRatio(Design):
    """The frozen ratio, over the square root of the run's visits to the view."""

    @property
    def parts(self) -> list[Bonus]:
        return [FrozenRatio(RATIO, self.context), Counts(VIEWS, self.context)]


class MildlyCountedRatio(Roam):
    """The frozen ratio, over the fourth root of those visits."""


class RisingRatio(Design):
    """NovelD, with the frozen ratio in place of the first visit."""

    @property
    def parts(self) -> list[Bonus]:
        return [FrozenRatio(RATIO, self.context), Rise(*self.on_views)]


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
