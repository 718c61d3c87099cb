"""Tabular Q-learning over stacks, with the joint choice of an action and a slot to pop."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.agents.base import Agent, Rollout, Score
from rrm.config.schemas.base import AgentOptions, Copies, Count, Share
from rrm.core.hashing import hash_observation
from rrm.core.types import Array, Metrics, Sequence, TimeStep, Tree

PROBES = 16


class QLearningOptions(AgentOptions):
    num_envs: Copies = 16
    """Environments stepped side by side."""
    rollout: Count = 16
    """Steps of each environment between updates. With 1 of each, learning is fully online."""
    learning_rate: Share = 0.1
    """α, the step toward each target."""
    epsilon: Share = 0.1
    """Chance of a random action."""
    rows: Count = 4096
    """Distinct stacks that the table holds. Later ones share a row, and count as overflow."""


class Table(struct.PyTreeNode):
    """A hash table with linear probing. Stacks that find no room share the extra last row."""

    owners: Array  # [rows] hashes, 0 where free
    values: Array  # [rows + 1, choices]

    def _probe(self, hashes: Array) -> Array:
        return (hashes[..., None] + jnp.arange(PROBES, dtype=jnp.uint32)) % len(self.owners)

    def _first(self, hashes: Array, wanted: Array) -> Array:
        places = self._probe(hashes)
        rows = jnp.where(self.owners[places] == wanted[..., None], places, len(self.owners))
        return rows.min(-1).astype(jnp.int32)

    def find(self, hashes: Array) -> Array:
        return self._first(hashes, hashes)

    def admit(self, hashes: Array) -> "Table":
        """Give each new hash a free row, where there is one."""
        full = len(self.owners)

        def claims(owners: Array) -> Array:
            table = self.replace(owners=owners)
            free = table._first(hashes, jnp.zeros_like(hashes))
            return jnp.where(table.find(hashes) == full, free, full)

        def settle(pending: tuple[Array, Array]) -> tuple[Array, Array]:
            # Of rivals for a row the largest wins, and the others claim again.
            owners = pending[0].at[pending[1]].max(hashes, mode="drop")
            return owners, claims(owners)

        start = (self.owners, claims(self.owners))
        owners, _ = jax.lax.while_loop(lambda pending: jnp.any(pending[1] < full), settle, start)
        return self.replace(owners=owners)


class QLearning(Agent):
    """Acts for a short rollout on a fixed table, then applies its updates one at a time."""

    Options = QLearningOptions
    metric_names = ("overflow",)

    @property
    def slots(self) -> int:
        return max(self.context.actions.slots, 1)

    def objection(self) -> str | None:
        context = self.context
        if context.reader and context.actions.discrete and context.intrinsic is None:
            return None
        return "agent q needs a stack, discrete actions and no bonus. Use ppo otherwise."

    def init(self, key: Array, sample: Sequence) -> Table:
        rows, choices = self.options.rows, self.context.actions.size * self.slots
        return Table(jnp.zeros(rows, jnp.uint32), jnp.zeros((rows + 1, choices)))

    def weights(self, state: Table) -> Table:
        return state

    def act(
        self, weights: Table, carry: Tree, step: TimeStep, key: Array, greedy: bool = False
    ) -> tuple[Tree, Tree, Tree]:
        values = weights.values[weights.find(hash_observation(step.obs, 1))]
        noise = jax.random.uniform(key, (len(values), values.shape[1] + 1))
        allowed = values == values.max(1, keepdims=True)
        if not greedy:
            allowed |= noise[:, :1] < self.options.epsilon
        choice = jnp.argmax(jnp.where(allowed, noise[:, 1:], -1.0), axis=1)
        action = jnp.divmod(choice, self.slots) if self.context.actions.slots else choice
        return carry, action, choice

    def update(
        self, state: Table, rollout: Rollout, score: Score, key: Array, progress: Array
    ) -> tuple[Table, Sequence, Metrics]:
        """Q(s, a) += α (r + d max Q(s') − Q(s, a))."""
        arrivals = rollout.sequence.steps
        hashes = hash_observation(jnp.concatenate([rollout.first.obs[None], arrivals.obs]), 2)
        table = state.admit(hashes.ravel())
        rows = table.find(hashes)
        rates = jnp.where(arrivals.start, 0.0, self.options.learning_rate)

        def learn(values: Array, step: tuple[Array, ...]) -> tuple[Array, None]:
            row, choice, reward, discount, next_row, rate = step
            old = jax.lax.dynamic_slice(values, (row, choice), (1, 1))
            new = old + rate * (reward + discount * values[next_row].max() - old)
            return jax.lax.dynamic_update_slice(values, new, (row, choice)), None

        steps = (rows[:-1], rollout.decisions, arrivals.reward, arrivals.discount, rows[1:], rates)
        values, _ = jax.lax.scan(learn, table.values, tuple(x.ravel() for x in steps))
        overflow = jnp.mean(rows[1:] == self.options.rows)
        return table.replace(values=values), rollout.sequence, {"overflow": overflow}
