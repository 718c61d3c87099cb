"""A bonus of your own. In params.yaml:

methods:
  ppo-simhash: {agent: ppo, bonus: {name: examples.simhash:SimHash, bits: 12}}
"""

from typing import Annotated

import jax
import jax.numpy as jnp
from pydantic import Field

from rrm.bonuses.base import Bonus
from rrm.config.schemas.base import BonusOptions
from rrm.core.statistics import Standardiser
from rrm.core.types import Array, Sequence, Tree


class SimHashOptions(BonusOptions):
    bits: Annotated[int, Field(ge=1, le=24)] = 12
    """Random hyperplanes that cut the observations into cells."""


class SimHash(Bonus):
    """N^(−1/2), counting which side of each hyperplane an observation lies on."""

    Options = SimHashOptions

    def init(self, key: Array, sample: Sequence) -> Tree:
        obs = sample.steps.obs
        return {
            "standardise": Standardiser.fit(obs),
            "planes": jax.random.normal(key, (obs[0, 0].size, self.options.bits)),
            "counts": jnp.zeros(2**self.options.bits, jnp.int32),
        }

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Tree]:
        obs = state["standardise"](sequence.steps.obs).reshape(*sequence.shape, -1)
        cells = jnp.sum((obs @ state["planes"] > 0) * 2 ** jnp.arange(self.options.bits), -1)
        return state | {"counts": state["counts"].at[cells].add(1)}, cells

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        return jnp.maximum(state["counts"][sequence.extras], 1) ** -0.5, ()
