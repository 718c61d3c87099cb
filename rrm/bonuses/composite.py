"""Products and sums of bonuses. Each part keeps its own state, carry, extras and memory."""

import math
from collections.abc import Iterator

import jax
import jax.numpy as jnp

from rrm.bonuses.base import Bonus
from rrm.core.types import Array, Metrics, Sequence, Tree


class Composite(Bonus):
    """Its state, its carry and its extras are tuples, with an entry for each part."""

    needs_parts = True

    @property
    def parts(self) -> list[Bonus]:
        return list(self.context.parts.values())

    def combine(self, scores: list[Array]) -> Array:
        """One score [T, B] from the parts' raw ones, each already times its part's `scale`."""
        raise NotImplementedError

    @property
    def reads_hidden_state(self) -> bool:
        return any(part.reads_hidden_state for part in self.parts)

    def _keys(self, key: Array) -> Array:
        return jax.random.split(key, len(self.parts))

    def _each(self, state: Tree, sequence: Sequence) -> Iterator[tuple[Bonus, Tree, Sequence]]:
        """Each part, with its state and the sequence as it would get it alone."""
        for index, part in enumerate(self.parts):
            own = sequence.replace(
                bonus_carry=sequence.bonus_carry[index],
                extras=None if sequence.extras is None else sequence.extras[index],
                hidden=sequence.hidden if part.reads_hidden_state else None,
            )
            yield part, state[index], own

    def init(self, key: Array, sample: Sequence) -> Tree:
        pairs = zip(self.parts, self._keys(key), strict=True)
        return tuple(part.init(own, sample) for part, own in pairs)

    def initial_carry(self, state: Tree, batch: int) -> Tree:
        pairs = zip(self.parts, state, strict=True)
        return tuple(part.initial_carry(own, batch) for part, own in pairs)

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Tree]:
        each = zip(self._each(state, sequence), self._keys(key), strict=True)
        states, extras = zip(*(part.observe(x, y, key) for (part, x, y), key in each), strict=True)
        return states, extras

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        each = self._each(state, sequence)
        scores, carries = zip(*(part.rewards(*own) for part, *own in each), strict=True)
        pairs = zip(self.parts, scores, strict=True)
        return self.combine([part.options.scale * score for part, score in pairs]), carries

    def train(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        each = zip(self._each(state, sequence), self._keys(key), strict=True)
        states, losses = zip(*(part.train(x, y, key) for (part, x, y), key in each), strict=True)
        return states, jnp.stack(losses).sum()

    def metrics(self, state: Tree, sequence: Sequence) -> Metrics:
        """Those of each part that has a label, under that label."""
        labelled = zip(self.context.parts, self._each(state, sequence), strict=False)
        return {
            f"{label}/{name}": value
            for label, (part, *own) in labelled
            for name, value in part.metrics(*own).items()
        }

    def weights(self, state: Tree) -> Tree:
        return tuple(part.weights(own) for part, own in zip(self.parts, state, strict=True))


class Product(Composite):
    def combine(self, scores: list[Array]) -> Array:
        return math.prod(scores[1:], start=scores[0])


class Sum(Composite):
    def combine(self, scores: list[Array]) -> Array:
        return sum(scores[1:], start=scores[0])
