"""Section 3: what should be counted on Clock? Exact counts, with one tabular learner for all.

The learner works out time, position and remainder from what it has seen, so it can always act
optimally. Only its bonus, scale · N^(−1/2), differs. An untried action has no value (NaN), since
any starting value would be an exploration bonus over states, or a penalty, of its own.
"""

from functools import partial
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from pydantic import Field

from rrm.computations.base import Columns, Computation, Outputs, numbers
from rrm.config.schemas.base import Count, Fraction, Options, Positive
from rrm.core.types import Array, Tree
from rrm.envs.clock import Clock, ClockOptions
from rrm.envs.clock_solver import solve
from rrm.training.compiler import compiler_options
from rrm.training.experiment import seed_key

KINDS = ("states", "observations", "trajectories")


class CountingOptions(Options):
    clocks: list[ClockOptions] = Field(
        default=[ClockOptions(horizon=20, modulus=7), ClockOptions()], min_length=1
    )
    """The tasks: section 3's illustration, and the default Clock."""
    scales: list[Positive] = Field(default=[0.001, 0.01, 0.1], min_length=1)
    """Bonus scales. Every kind of count is run, and shown, at each."""
    seeds: Annotated[int, Field(ge=1, le=1000)] = 5
    episodes: Annotated[int, Field(ge=20, le=1_000_000)] = 30_000
    learning_rate: Fraction = 0.3
    epsilon: Fraction = 0.05
    points: Count = 20
    """Points on each curve."""


class Learner:
    def __init__(self, clock: ClockOptions, options: CountingOptions, kind: str) -> None:
        self.clock, self.options, self.kind = Clock(clock), options, kind
        self.horizon, self.per_point = clock.horizon, max(options.episodes // options.points, 1)
        self.nodes = 1 + self.horizon * self.per_point * options.points

    def play(self, q: Array, key: Array) -> tuple[Array, Array, Array, Array]:
        """One ε-greedy episode: states [H + 1], actions [H], positions [H] and its success."""

        def step(state: Any, keys: Array) -> Tree:
            values, noise = q[self.clock.hidden_state(state)], jax.random.uniform(keys[0], (2,))
            undecided = jnp.isnan(values).any() | (values[0] == values[1])
            guess = undecided | (noise[0] < self.options.epsilon)
            action = jnp.int32(jnp.where(guess, noise[1] < 0.5, values[1] > values[0]))
            state, reward, _ = self.clock.advance(keys[1], state, action)
            return state, (self.clock.hidden_state(state), action, state.position, reward)

        first = self.clock.begin(key)
        states, actions, positions, rewards = jax.lax.scan(
            step, first, jax.random.split(key, (self.horizon, 2))
        )[1]
        return jnp.append(self.clock.hidden_state(first), states), actions, positions, rewards[-1]

    def trajectory_codes(self, tree: Array, episode: Array, moves: Array) -> tuple[Array, Array]:
        """Walk a prefix tree, so that counts are exact. Node 0 is the root; a new prefix takes
        the node that is reserved for its episode and time."""
        reserved = 1 + episode * self.horizon + jnp.arange(self.horizon)

        def descend(node: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            child = tree[4 * node + step[0]]
            child = jnp.where(child == 0, step[1], child)
            return child, child

        nodes = jax.lax.scan(descend, jnp.int32(0), (moves, reserved))[1]
        return tree.at[4 * jnp.append(0, nodes[:-1]) + moves].set(nodes), nodes

    def learn(self, q: Array, states: Array, actions: Array, rewards: Array) -> Array:
        """Q-learning from the episode's end to its start, so that a reward reaches all of it."""

        def back(later: Array, step: Tree) -> tuple[Array, Array]:
            values, action, reward = step
            target = reward + self.clock.options.gamma * later
            moved = values + self.options.learning_rate * (target - values)
            values = jnp.where(
                jnp.arange(2) == action, jnp.where(jnp.isnan(values), target, moved), values
            )
            return jnp.nanmax(values), values

        steps = (q[states[:-1]], actions, rewards)
        return q.at[states[:-1]].set(jax.lax.scan(back, jnp.zeros(()), steps, reverse=True)[1])

    def episode(self, scale: Array, key: Array, carry: Tree, number: Array) -> tuple[Tree, Array]:
        q, counts, tree, visited = carry
        states, actions, positions, success = self.play(q, jax.random.fold_in(key, number))
        codes = states[1:] if self.kind == "states" else positions
        if self.kind == "trajectories":
            forward = (
                positions - jnp.append(0, positions[:-1])
            ) % self.clock.options.positions == 1
            tree, codes = self.trajectory_codes(tree, number, 2 * actions + forward)
        counts = counts.at[codes].add(1)
        bonus = jax.lax.rsqrt(counts[codes].astype(jnp.float32))
        rewards = (scale * bonus).at[-1].add(success)
        q = self.learn(q, states, actions, rewards)
        return (q, counts, tree, visited.at[states].set(True)), success

    def train(self, scale: Array, seed: Array) -> tuple[Array, Array, Array]:
        """At each point: the success rate, states visited, and distinct things counted."""

        def point(carry: Tree, numbers: Array) -> Tree:
            carry, wins = jax.lax.scan(partial(self.episode, scale, seed_key(seed)), carry, numbers)
            return carry, (wins.mean(), carry[3].sum(), (carry[1] > 0).sum())

        size = self.clock.num_hidden_states
        nodes = self.nodes if self.kind == "trajectories" else 0
        counts, tree = jnp.zeros(nodes or size, jnp.int32), jnp.zeros(4 * nodes, jnp.int32)
        carry = (jnp.full((size, 2), jnp.nan, jnp.float32), counts, tree, jnp.zeros(size, bool))
        numbers = jnp.arange(self.options.points * self.per_point).reshape(-1, self.per_point)
        return jax.lax.scan(point, carry, numbers)[1]


def _label(clock: ClockOptions) -> str:
    return f"horizon {clock.horizon}, modulus {clock.modulus}"


class Counting(Computation):
    Options = CountingOptions

    def tables(self) -> dict[str, Columns]:
        measured = numbers("scale", "seed", "episode", "success", "coverage", "distinct", "optimum")
        clocks = list(map(_label, self.options.clocks))
        return {"curves": measured | {"clock": clocks, "counts": [*KINDS, "none"]}}

    def compute(self) -> Outputs:
        options, tables = self.options, []
        for clock in options.clocks:
            exact = solve(clock)
            for kind in KINDS:
                learner = Learner(clock, options, kind)
                train = jax.jit(learner.train, compiler_options=compiler_options("light"))
                for scale in [0.0] * (kind == "states") + options.scales:
                    for seed in range(options.seeds):
                        success, visited, counted = train(np.float32(scale), np.uint32(seed))
                        columns = {
                            "clock": _label(clock),
                            "counts": kind if scale else "none",
                            "scale": scale,
                            "seed": seed,
                            "episode": learner.per_point * np.arange(1, options.points + 1),
                            "success": np.asarray(success),
                            "coverage": np.asarray(visited) / exact.reachable_states,
                            "distinct": np.asarray(counted),
                            "optimum": exact.optimal_success,
                        }
                        tables.append(pd.DataFrame(columns))
        return {"curves": pd.concat(tables)}
