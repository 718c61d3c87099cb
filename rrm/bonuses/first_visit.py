"""1 on an episode's first visit to a state, an observation or a trajectory, and 0 after that."""

import jax.numpy as jnp

from rrm.bonuses.counts import Counts
from rrm.core.first_visits import first_visits, no_visits
from rrm.core.types import Array, Sequence, Tree


class FirstVisit(Counts):
    """As a factor of a product, it makes another bonus episodic.

    The state is each environment's episode number and visits. Extras are the codes of what was
    visited and the scores, so a replayed step earns what it earned when it happened.
    """

    @property
    def episodic(self) -> bool:
        return True

    def init(self, key: Array, sample: Sequence) -> Tree:
        return self._unvisited(sample.shape[1])

    def _unvisited(self, batch: int) -> tuple[Array, Array]:
        return jnp.ones(batch, jnp.int32), no_visits(batch, self.size)

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Tree]:
        episode, visits = state or self._unvisited(sequence.shape[1])
        codes, episodes = self.codes(sequence), episode + sequence.steps.start.cumsum(0)
        first, visits = first_visits(visits, episodes, (codes % self.size).astype(jnp.int32))
        return (episodes[-1], visits), (codes, first)

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        codes, first = sequence.extras
        return first.astype(jnp.float32), codes[-1]

    def weights(self, state: Tree) -> Tree:
        """Nothing outlasts an episode."""
        return ()
