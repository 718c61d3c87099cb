"""CFN's own buffer of past visits, with its priorities."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.replay import Replay
from rrm.core.types import Array, Sequence

CANDIDATES = 32  # per prioritised draw


class Visits(struct.PyTreeNode):
    replay: Replay
    times_sampled: Array  # [slots, B], for the window that starts there
    novelty: Array  # [slots, B]: mean(f²) when it was last sampled

    @classmethod
    def empty(cls, example: Sequence, capacity: int) -> "Visits":
        replay = Replay.empty(example, capacity)
        shape = (replay.slots, example.shape[1])
        return cls(replay, jnp.zeros(shape), jnp.ones(shape))

    def add(self, sequence: Sequence) -> "Visits":
        slot = self.replay.written % self.replay.slots
        return Visits(
            self.replay.add(sequence),
            self.times_sampled.at[slot].set(0.0),
            self.novelty.at[slot].set(1.0),
        )

    def draw(self, key: Array, count: int, rollouts: int, prioritised: bool) -> tuple[Array, Array]:
        """Window starts, uniformly or by priority = 0.5 / (1 + times sampled) + 0.5 · mean(f²).

        Each prioritised draw chooses among a few uniform candidates. That approximates drawing
        from the whole buffer, at a cost that doesn't grow with it.
        """
        if not prioritised:
            return self.replay.draw(key, count, rollouts)
        candidate_key, choice_key = jax.random.split(key)
        slot, column = self.replay.draw(candidate_key, count * CANDIDATES, rollouts)
        priority = 0.5 / (1 + self.times_sampled[slot, column]) + 0.5 * self.novelty[slot, column]
        choice = jax.random.categorical(choice_key, jnp.log(priority).reshape(count, CANDIDATES))
        chosen = jnp.arange(count) * CANDIDATES + choice
        return slot[chosen], column[chosen]

    def sampled(self, places: tuple[Array, Array], novelty: Array) -> "Visits":
        return self.replace(
            times_sampled=self.times_sampled.at[places].add(1.0),
            novelty=self.novelty.at[places].set(novelty),
        )
