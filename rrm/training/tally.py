"""Returns and coverage, counted on the device from what the environments report."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.first_visits import first_visits, no_visits
from rrm.core.hashing import hash_observation
from rrm.core.types import Array, Metrics, TimeStep, Tree, where
from rrm.envs.batch import Facts
from rrm.training.sums import BEGUN, CARRIED

STACK_MARKS = 2**20


class Episodes(struct.PyTreeNode):
    """Running totals of each environment's current episode, all [B]."""

    total: Array
    discounted: Array
    weight: Array  # the discount so far
    length: Array
    distinct: Array


class Tally(struct.PyTreeNode):
    episodes: Episodes
    episode_number: Array  # [B]
    last_seen_in: Array | None  # [B, states]: the episode in which each state was last visited
    visited: dict[str, Array]  # lifetime marks, by the name of their curve column
    rewarded: Array  # whether any environment has ever had a positive reward

    @classmethod
    def empty(cls, num_envs: int, hidden_states: int, stacked: bool) -> "Tally":
        visited, last_seen_in = {}, None
        if hidden_states:
            visited["coverage"] = jnp.zeros(hidden_states, bool)
            last_seen_in = no_visits(num_envs, hidden_states)
        if stacked:
            visited["distinct_stacks"] = jnp.zeros(STACK_MARKS, bool)
        episodes = Episodes(*jnp.zeros((5, num_envs)))
        return cls(episodes, jnp.zeros(num_envs, jnp.int32), last_seen_in, visited, jnp.bool_(0))

    def add(
        self, steps: TimeStep, facts: Facts, begun: Array | None = None
    ) -> tuple["Tally", Metrics]:
        """Count a rollout [T, B]. Returns its sums, by name.

        `begun` [B] counts the episodes begun since the sums last moved to the host. With it, those
        that began before that are summed apart, so that the host can credit them where they began.
        """

        def count(old: Episodes, arrival: Tree) -> tuple[Episodes, Episodes]:
            start, reward, discount, raw, new_state = arrival
            grown = Episodes(
                old.total + raw,
                old.discounted + old.weight * reward,
                old.weight * discount,
                old.length + 1,
                old.distinct + new_state,
            )
            zero, one = jnp.zeros_like(raw), jnp.ones_like(raw)
            episodes = where(start, Episodes(zero, zero, one, zero, one), grown)
            return episodes, episodes

        numbers = self.episode_number + steps.start.cumsum(0)
        new_states, last_seen_in = jnp.zeros(numbers.shape, bool), None
        if self.last_seen_in is not None:
            new_states, last_seen_in = first_visits(self.last_seen_in, numbers, facts.hidden)
        arrivals = (steps.start, steps.reward, steps.discount, facts.reward, new_states)
        episodes, history = jax.lax.scan(count, self.episodes, arrivals)

        acted, rewarded = ~steps.last, self.rewarded | ((facts.reward > 0).any(1).cumsum() > 0)
        totals: Metrics = {
            "episodes": jnp.ones(()),
            "return": history.total,
            "discounted_return": history.discounted,
            "episode_length": history.length,
        }
        sums = {
            "transitions": ~steps.start,
            "reward_per_step": facts.reward,
            "decisions": acted,
            "unrewarded": ~rewarded * steps.start.shape[1],
        } | {f"diagnostic/{name}": acted * value for name, value in facts.diagnostics.items()}
        visited = dict(self.visited)
        if "coverage" in visited:
            totals["episode_coverage"] = history.distinct
            visited["coverage"] = visited["coverage"].at[facts.hidden].set(True)
        if "distinct_stacks" in visited:
            marks = hash_observation(steps.obs, 2) % STACK_MARKS
            visited["distinct_stacks"] = visited["distinct_stacks"].at[marks].set(True)

        ended, apart = steps.last, {}
        if begun is not None:
            carried = ended & (begun + steps.start.cumsum(0) == 0)
            apart = {BEGUN: steps.start} | {CARRIED + k: carried * x for k, x in totals.items()}
            ended &= ~carried
        sums |= {name: ended * total for name, total in totals.items()}
        return Tally(episodes, numbers[-1], last_seen_in, visited, rewarded[-1]), {
            name: jnp.sum(x, 0 if name in apart else None, float)
            for name, x in (sums | apart).items()
        }
