"""A control: a bonus that knows nothing. What it gains comes from noise in the reward alone."""

import jax

from rrm.bonuses.base import Bonus
from rrm.core.types import Array, Sequence, Tree


class Placebo(Bonus):
    """Uniform on [0, 1], drawn once for each arrival."""

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        return state, jax.random.uniform(key, sequence.shape)

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        return sequence.extras, ()
