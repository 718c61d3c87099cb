"""N^(−1/2) from a table of visits to hidden states, observations or whole trajectories."""

from typing import Literal

import jax
import jax.numpy as jnp

from rrm.bonuses.base import Bonus
from rrm.config.schemas.base import BonusOptions, Count
from rrm.core.hashing import hash_observation, mix
from rrm.core.types import Array, Sequence, Tree


class CountsOptions(BonusOptions):
    over: Literal["states", "observations", "trajectories"] = "states"
    """What is counted. Hidden states make this the oracle control."""
    table: Count = 2**20
    """Counters that observations and trajectories are hashed into."""


class Counts(Bonus):
    """The state is the table. Extras, and the carry, are the codes of what was visited."""

    Options = CountsOptions

    @property
    def reads_hidden_state(self) -> bool:
        return self.options.over == "states"

    @property
    def size(self) -> int:
        return self.context.num_hidden_states if self.reads_hidden_state else self.options.table

    def objection(self) -> str | None:
        if self.reads_hidden_state and not self.context.num_hidden_states:
            return "there is no hidden state to count. Set bonus.over to observations."
        return None

    def init(self, key: Array, sample: Sequence) -> Tree:
        return jnp.zeros(self.size, jnp.uint32)

    def initial_carry(self, state: Array, batch: int) -> Array:
        return jnp.zeros(batch, jnp.uint32)

    def codes(self, sequence: Sequence) -> Array:
        if sequence.hidden is not None:
            return sequence.hidden.astype(jnp.uint32)
        steps = sequence.steps
        seen = hash_observation(steps.obs, 2)
        if self.options.over == "observations":
            return seen

        def extend(code: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            code = mix(jnp.where(step[1], 0, code) + step[0])
            return code, code

        pairs = mix(seen) ^ hash_observation(self.context.actions.encode_previous(steps), 2)
        return jax.lax.scan(extend, sequence.bonus_carry, (pairs, steps.start))[1]

    def observe(self, state: Array, sequence: Sequence, key: Array) -> tuple[Tree, Tree]:
        codes = self.codes(sequence)
        return state.at[codes % len(state)].add(1), codes

    def rewards(self, state: Array, sequence: Sequence) -> tuple[Array, Tree]:
        visits = jnp.maximum(state[sequence.extras % len(state)], 1)
        return jax.lax.rsqrt(visits.astype(jnp.float32)), sequence.extras[-1]
