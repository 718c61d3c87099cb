"""The poster's statements about κ and about values, checked exactly on small episodic T-mazes."""

import itertools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from rrm.config.schemas.stacking_study import StackTheoryOptions
from rrm.config.schemas.tmaze import TMazeOptions
from rrm.envs.tmaze import TMaze, TMazeState

Stack = tuple[int, ...]
Policy = dict[Stack, tuple[int, int]]  # stack: (action, slot)
NAMES = ("corridor", "junction", "cue up", "cue down")
LEARNING_STEPS, LEARNING_RATE = 400, 5.0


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
    """Soft policy iteration on exact Monte Carlo values: what unbiased returns average to."""

    def __init__(self, maze: Maze, size: int, gamma: float) -> None:
        self.maze, self.gamma = maze, gamma
        stacks = {s: i for i, s in enumerate(itertools.product(range(len(NAMES)), repeat=size))}
        choices = list(itertools.product(range(4), range(size)))
        self.shape = (len(maze.seen), len(stacks), len(choices))
        self.successor = np.zeros(self.shape, int)
        for state, stack, (choice, (action, slot)) in itertools.product(
            range(len(maze.seen)), stacks, enumerate(choices)
        ):
            moved = maze.next[state, action]
            pushed = stacks[maze.push(stack, slot, moved)]
            self.successor[state, stacks[stack], choice] = moved * len(stacks) + pushed
        actions = [action for action, _ in choices]
        self.reward, self.goes_on = maze.reward[:, None, actions], ~maze.ends[:, None, actions]
        self.start = np.zeros(self.shape[:2])
        for state in maze.starts:
            self.start[state, stacks[maze.first_stack(state, size)]] = 0.5

    def evaluate(self, policy: np.ndarray) -> tuple[float, np.ndarray]:
        """The policy's discounted return, and the mean return after each (stack, choice)."""
        values, by_time = np.zeros(self.shape[:2]), []
        for _ in range(self.maze.most_steps):
            by_time.append(self.reward + self.gamma * self.goes_on * values.ravel()[self.successor])
            values = np.sum(policy * by_time[-1], -1)
        here, returns, visits = self.start, np.zeros(policy.shape), np.zeros(len(policy))
        for true_values in reversed(by_time):
            returns += np.sum(here[..., None] * true_values, 0)
            visits += here.sum(0)
            flow = here[..., None] * policy * self.goes_on
            here = np.bincount(self.successor.ravel(), flow.ravel(), here.size).reshape(here.shape)
        return float(np.sum(self.start * values)), returns / np.maximum(visits, 1e-300)[:, None]

    def learn(self, seed: int) -> float:
        """The greedy policy's discounted return after learning from a random start."""
        logits = np.random.RandomState(seed).normal(size=self.shape[1:])
        for _ in range(LEARNING_STEPS):
            weights = np.exp(logits - logits.max(1, keepdims=True))
            logits += LEARNING_RATE * self.evaluate(weights / weights.sum(1, keepdims=True))[1]
        return self.evaluate(np.eye(self.shape[2])[logits.argmax(1)])[0]


def compute(given: dict[str, Any]) -> dict[str, Any]:
    options, rows = StackTheoryOptions.model_validate(given), []
    for active, length in itertools.product((False, True), options.lengths):
        maze = Maze(length, active)
        kappa, optimum = smallest_stack(maze, True), options.gamma ** (maze.fewest_steps - 1)
        learner = ExactLearner(maze, kappa, options.gamma)
        learned = np.array([learner.learn(seed) for seed in range(options.starts)])
        values = aliased_values(maze, options.gamma)
        rows.append(
            {
                "maze": "active" if active else "passive",
                "length": length,
                "frames_needed": smallest_stack(maze, False),
                "kappa": kappa,
                "largest_value_error": (values.stack_value - values.true_value).abs().max(),
                "starts_reaching_optimum": int(np.sum(learned > optimum - 1e-6)),
                "starts": options.starts,
            }
        )
    # Length 5 is the poster's example: three corridor cells that look the same.
    return {"mazes": pd.DataFrame(rows), "values": aliased_values(Maze(5, False), options.gamma)}
