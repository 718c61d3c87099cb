"""Elliptical novelty over a frozen memory, in an episode and in the run. It trains nothing."""

from typing import Annotated

import jax
import jax.numpy as jnp
from flax import struct
from pydantic import Field

from rrm.bonuses.base import Bonus
from rrm.bonuses.paths import ACTION_WEIGHT, Path, unit_views
from rrm.config.schemas.base import BonusOptions, Count, Rate, Weight
from rrm.core import ellipses
from rrm.core.statistics import Standardiser
from rrm.core.types import Array, Sequence, Tree


class EllipseOptions(BonusOptions):
    waves: Count = 32
    """Random waves over the memory's state. Each gives two features, a sine and a cosine."""
    frequency: Rate = 5.0
    """States count as alike within about the inverse of this. Their length is about 1."""
    ridge: Rate = 0.1
    """Each episode's C starts as this times the identity."""
    power: Weight = 1.0
    """The score is log(1 + φᵀC⁻¹φ) to this power."""
    lifetime_power: Annotated[float, Field(ge=0)] = 0.5
    """That is multiplied by this power of φᵀL⁻¹φ, where L is like C but is never reset."""
    action_weight: Weight = ACTION_WEIGHT
    """Of the action in the memory's input, where the observation has 1."""
    pause: bool = True
    """Give the memory no input while the observation stays the same."""


class Episodes(struct.PyTreeNode):
    memory: Array  # [B, D]
    view: Array  # [B, K], the latest
    inverse: Array  # [B, 2 · waves, 2 · waves]


class EllipseState(struct.PyTreeNode):
    standardise: Standardiser
    memory: Tree
    waves: Array  # [D, waves]
    lifetime: Array  # [2 · waves, 2 · waves], a square root of L⁻¹
    episodes: Episodes | None


class Ellipse(Bonus):
    """Extras are the scores, so a replayed step keeps its own."""

    Options = EllipseOptions
    needs_memory = True

    @property
    def episodic(self) -> bool:
        return not self.options.lifetime_power

    @property
    def path(self) -> Path:
        return Path(self.context, self.options.action_weight, self.options.pause)

    def _fresh(self, standardise: Standardiser, batch: int) -> Episodes:
        return Episodes(
            jnp.zeros((batch, self.path.memory.options.size)),
            jnp.zeros((batch, standardise.mean.size)),
            ellipses.unvisited(batch, 2 * self.options.waves, self.options.ridge),
        )

    def init(self, key: Array, sample: Sequence) -> EllipseState:
        memory_key, wave_key = jax.random.split(key)
        standardise = Standardiser.fit(sample.steps.obs)
        return EllipseState(
            standardise,
            self.path.init(memory_key, standardise.mean.size),
            jax.random.normal(wave_key, (self.path.memory.options.size, self.options.waves)),
            jnp.eye(2 * self.options.waves) / self.options.ridge**0.5,
            self._fresh(standardise, sample.shape[1]),
        )

    def features(self, waves: Array, states: Array) -> Array:
        """φ of unit norm, with φ(a)·φ(b) ≈ exp(−½ frequency² ‖a − b‖²) (Rahimi and Recht, 2007)."""
        outputs = self.path.memory.output(states)
        angles = outputs @ (self.options.frequency * waves / len(waves) ** 0.5)
        return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], -1) / self.options.waves**0.5

    def observe(self, state: EllipseState, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        steps, now = sequence.steps, state.episodes
        now = now or self._fresh(state.standardise, sequence.shape[1])
        views = unit_views(state.standardise, sequence)
        states = self.path.follow(state.memory, now.memory, now.view, views, steps)
        phi = self.features(state.waves, states)
        inverse, novelty = ellipses.episodic(now.inverse, phi, steps.start, self.options.ridge)
        scores = jnp.log1p(novelty) ** self.options.power
        if self.options.lifetime_power:
            root, rarity = ellipses.lifetime(state.lifetime, phi)
            state, scores = (
                state.replace(lifetime=root),
                scores * rarity**self.options.lifetime_power,
            )
        return state.replace(episodes=Episodes(states[-1], views[-1], inverse)), scores

    def rewards(self, state: EllipseState, sequence: Sequence) -> tuple[Array, Tree]:
        return sequence.extras, ()

    def weights(self, state: EllipseState) -> EllipseState:
        return state.replace(episodes=None)
