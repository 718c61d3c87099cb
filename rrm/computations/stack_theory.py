"""The poster's statements about κ and about values, checked exactly on small episodic T-mazes."""

import itertools
from collections.abc import Iterator
from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from pydantic import Field

from rrm.computations.base import Columns, Computation, Outputs, numbers
from rrm.config.schemas.base import Count, Options
from rrm.envs.tmaze import TMaze, TMazeOptions, TMazeState

Stack = tuple[int, ...]
Policy = dict[Stack, tuple[int, int]]  # stack: (action, slot)
NAMES = ("corridor", "junction", "cue up", "cue down")
LEARNING_STEPS, LEARNING_RATE = 400, 5.0


class StackTheoryOptions(Options):
    lengths: list[Annotated[int, Field(ge=3, le=8)]] = Field(default=[3, 4, 5, 6], min_length=1)
    """Passive T-mazes to solve exactly."""
    gamma: Annotated[float, Field(gt=0, lt=1)] = 0.99
    starts: Count = 20
    """Random first policies from which learning is run."""


class Maze:
    """The real task's transitions as tables. State 2c + u is cell c with the cue up if u."""

    def __init__(self, length: int, active: bool) -> None:
        task = TMaze(TMazeOptions(length=length, active=active))
        index, action = np.indices((2 * length, 4)).reshape(2, -1)

        def tabulate(index: jax.Array, action: jax.Array) -> tuple[jax.Array, ...]:
            state = TMazeState(jnp.int32(0), index // 2, index % 2 == 1, jnp.int32(length))
            moved, reward, ended = task.advance(jax.random.key(0), state, action)
            return task.view(state).argmax(), task.hidden_state(moved), reward, ended

        tables = (np.asarray(x).reshape(-1, 4) for x in jax.jit(jax.vmap(tabulate))(index, action))
        seen, self.next, self.reward, self.ends = tables
        self.seen = seen[:, 0]
        self.starts = (2 * active, 2 * active + 1)
        self.fewest_steps = length + active  # to see the cue, reach the junction and turn
        self.most_steps = task.default_params.max_steps_in_episode

    def first_stack(self, state: int, size: int) -> Stack:
        return (int(self.seen[state]),) * size

    def push(self, stack: Stack, slot: int, state: int) -> Stack:
        return (*stack[:slot], *stack[slot + 1 :], int(self.seen[state]))


def optimal_policies(maze: Maze, size: int, adaptive: bool) -> Iterator[Policy]:
    """Every deterministic policy that turns the right way, in the fewest steps, for both cues."""
    # Of actions that do the same in every state of the same look, one stands for all.
    distinct = {}
    for look in range(len(NAMES)):
        effects = np.stack([maze.next, maze.reward])[:, maze.seen == look].reshape(-1, 4)
        distinct[look] = np.unique(effects, axis=1, return_index=True)[1].tolist()

    def extend(policy: Policy, state: int, stack: Stack, steps_left: int) -> Iterator[Policy]:
        if steps_left < len(maze.seen) // 2 - state // 2:  # too far from the junction
            return
        # The newest slot is tried first, so the first policy found keeps the cue, as the poster's.
        free = itertools.product(distinct[stack[-1]], reversed(range(size if adaptive else 1)))
        for action, slot in [policy[stack]] if stack in policy else free:
            grown, moved = policy | {stack: (action, slot)}, maze.next[state, action]
            if not maze.ends[state, action]:
                yield from extend(grown, moved, maze.push(stack, slot, moved), steps_left - 1)
            elif maze.reward[state, action] > 0:
                yield grown

    down, up = maze.starts
    for half in extend({}, down, maze.first_stack(down, size), maze.fewest_steps):
        yield from extend(half, up, maze.first_stack(up, size), maze.fewest_steps)


def smallest_stack(maze: Maze, adaptive: bool) -> int:
    return next(k for k in itertools.count(1) if next(optimal_policies(maze, k, adaptive), None))


def aliased_values(maze: Maze, gamma: float) -> pd.DataFrame:
    """Along an optimal 2-slot policy: each step's true value, and the value of its stack."""
    policy, rows = next(optimal_policies(maze, 2, True)), []
    for state in maze.starts:
        stack, cue, path = maze.first_stack(state, 2), NAMES[3 - state % 2], []
        while True:
            action, slot = policy[stack]
            path.append(", ".join(NAMES[look] for look in stack))
            if maze.ends[state, action]:
                break
            state = maze.next[state, action]
            stack = maze.push(stack, slot, state)
        for step, held in enumerate(path):
            value = maze.reward[state, action] * gamma ** (len(path) - 1 - step)
            rows.append({"cue": cue, "step": step, "stack": held, "true_value": float(value)})
    table = pd.DataFrame(rows)
    return table.assign(stack_value=table.groupby("stack")["true_value"].transform("mean"))


class ExactLearner:
    """Soft policy iteration on exact Monte Carlo values: what unbiased returns average to.

    A node is a state together with a stack that can be held in it.
    """

    def __init__(self, maze: Maze, size: int, gamma: float, adaptive: bool = True) -> None:
        self.maze, self.gamma = maze, gamma
        choices = list(itertools.product(range(4), range(size if adaptive else 1)))
        queue = [(state, maze.first_stack(state, size)) for state in maze.starts]
        nodes, successors = {node: place for place, node in enumerate(queue)}, []
        for state, stack in queue:
            for action, slot in choices:
                moved = int(maze.next[state, action])
                node = (moved, maze.push(stack, slot, moved))
                if node not in nodes:
                    nodes[node] = len(queue)
                    queue.append(node)
                successors.append(nodes[node])
        self.successor = np.reshape(successors, (len(queue), -1))
        self.stack_of = np.unique([stack for _, stack in queue], axis=0, return_inverse=True)[1]
        self.shape = (self.stack_of.max() + 1, len(choices))  # of a policy
        moves = np.ix_([state for state, _ in queue], [action for action, _ in choices])
        self.reward, self.goes_on = maze.reward[moves], ~maze.ends[moves]
        self.start = (np.arange(len(queue)) < len(maze.starts)) / len(maze.starts)

    def evaluate(self, policy: np.ndarray) -> tuple[float, np.ndarray]:
        """The policy's discounted return, and the mean return after each (stack, choice)."""
        chances, values, by_time = policy[self.stack_of], np.zeros(len(self.start)), []
        for _ in range(self.maze.most_steps):
            by_time.append(self.reward + self.gamma * self.goes_on * values[self.successor])
            values = np.sum(chances * by_time[-1], -1)
        here, returns, visits = self.start, np.zeros(chances.shape), np.zeros(len(chances))
        for true_values in reversed(by_time):
            returns += here[:, None] * true_values
            visits += here
            flow, here = here[:, None] * chances * self.goes_on, np.zeros(len(here))
            np.add.at(here, self.successor, flow)
        by_stack = np.zeros(self.shape)
        np.add.at(by_stack, self.stack_of, returns)
        seen = np.maximum(np.bincount(self.stack_of, visits), 1e-300)
        return float(self.start @ values), by_stack / seen[:, None]

    def learn(self, seed: int) -> float:
        """The greedy policy's discounted return after learning from a random start."""
        logits = np.random.RandomState(seed).normal(size=self.shape)
        for _ in range(LEARNING_STEPS):
            weights = np.exp(logits - logits.max(1, keepdims=True))
            logits += LEARNING_RATE * self.evaluate(weights / weights.sum(1, keepdims=True))[1]
        return self.evaluate(np.eye(self.shape[1])[logits.argmax(1)])[0]

    def share_optimal(self, starts: int) -> float:
        optimum = self.gamma ** (self.maze.fewest_steps - 1)
        return float(np.mean([self.learn(seed) > optimum - 1e-6 for seed in range(starts)]))


def posters_example(gamma: float) -> pd.DataFrame:
    """At length 5, three corridor cells look the same."""
    values = aliased_values(Maze(5, False), gamma).set_index("stack")["stack_value"]
    found, stated = values["cue up, corridor"].iloc[0], (gamma + gamma**2 + gamma**3) / 3
    row = {"gamma": gamma, "value": found, "stated": stated, "error": abs(found - stated)}
    return pd.DataFrame([row])


class StackTheory(Computation):
    Options = StackTheoryOptions

    def tables(self) -> dict[str, Columns]:
        sizes = numbers("length", "frames_needed", "kappa", "largest_value_error", "starts")
        shares = numbers("optimal_with_frames", "optimal_with_kappa")
        return {
            "mazes": sizes | shares | {"maze": ["passive", "active"]},
            "example": numbers("gamma", "value", "stated", "error"),
        }

    def compute(self) -> Outputs:
        options, rows = self.options, []
        for active, length in itertools.product((False, True), options.lengths):
            maze = Maze(length, active)
            kappa, frames = smallest_stack(maze, True), smallest_stack(maze, False)
            values = aliased_values(maze, options.gamma)
            framed = ExactLearner(maze, frames, options.gamma, adaptive=False)
            adaptive = ExactLearner(maze, kappa, options.gamma)
            rows.append(
                {
                    "maze": "active" if active else "passive",
                    "length": length,
                    "frames_needed": frames,
                    "kappa": kappa,
                    "largest_value_error": (values.stack_value - values.true_value).abs().max(),
                    "starts": options.starts,
                    "optimal_with_frames": framed.share_optimal(options.starts),
                    "optimal_with_kappa": adaptive.share_optimal(options.starts),
                }
            )
        return {"mazes": pd.DataFrame(rows), "example": posters_example(options.gamma)}
