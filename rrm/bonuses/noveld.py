"""NovelD (Zhang et al., 2021): the rise in RND's novelty, on an episode's first visit."""

import jax.numpy as jnp

from rrm.bonuses.base import Bonus
from rrm.bonuses.composite import Product
from rrm.bonuses.counts import CountsOptions
from rrm.bonuses.first_visit import FirstVisit
from rrm.bonuses.frozen import MemoryBonusOptions
from rrm.bonuses.rnd import ObservationRND, RNDState
from rrm.config.schemas.base import Share
from rrm.core.types import Array, Sequence, Tree, shift_in


class NovelDOptions(MemoryBonusOptions):
    alpha: Share = 0.5
    """The share of the last observation's novelty that is taken off this one's."""


class Rise(ObservationRND):
    """max(e′ − α e, 0), where e is the length of the predictor's error. The carry also has e."""

    Options = NovelDOptions

    def initial_carry(self, state: Tree, batch: int) -> Tree:
        return *super().initial_carry(state, batch), jnp.zeros(batch)

    def rewards(self, state: RNDState, sequence: Sequence) -> tuple[Array, Tree]:
        squares, carry = super().rewards(state, sequence)
        novelty = jnp.sqrt(squares * self.memory.options.size)
        before = shift_in(sequence.bonus_carry[2], novelty)
        return jnp.maximum(novelty - self.options.alpha * before, 0.0), (*carry, novelty[-1])


class NovelD(Product):
    Options = NovelDOptions
    needs_memory, needs_parts = True, False
    default_memory = {"name": "fc"}  # noqa: RUF012

    @property
    def parts(self) -> list[Bonus]:
        return [
            Rise(self.options.model_copy(update={"scale": 1.0}), self.context),
            FirstVisit(CountsOptions(over="observations", scale=1), self.context),
        ]
