"""Plays a task with a finished run's weights."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from rrm.core.types import Array, Sequence, TimeStep, Tree
from rrm.envs.batch import EnvBatch
from rrm.envs.task import Task
from rrm.records.run import Run
from rrm.training.compiler import compiler_options
from rrm.training.experiment import seed_key
from rrm.training.storage import load_weights


@dataclass(frozen=True)
class Play:
    """Leaves are NumPy arrays over time, and then over copies of the task if there are several."""

    task: Task
    states: Tree
    steps: TimeStep
    rewards: np.ndarray
    hidden: np.ndarray
    bonus: np.ndarray | None  # raw scores


def play_copies(run: Run, copies: int, seed: int, length: int, greedy: bool) -> Play:
    trainer, weights = load_weights(run)
    experiment = trainer.experiment
    agent, bonus, envs = experiment.agent, experiment.bonus, EnvBatch(experiment.task, copies)

    def record(weights: Tree, key: Array) -> Tree:
        def step(now: Tree, keys: Array) -> Tree:
            carry, action, _ = agent.act(weights["agent"], now[1], now[0].step, keys[0], greedy)
            batch, facts = envs.step(keys[1], now[0], action)
            return (batch, carry), (batch, facts)

        start = (envs.initial_state(), agent.initial_carry(copies))
        batches, facts = jax.lax.scan(step, start, jax.random.split(key, (length + 1, 2)))[1]
        sequence = Sequence(batches.step, bonus_carry=bonus.initial_carry(weights["bonus"], copies))
        extras = experiment.observe(weights["bonus"], sequence, facts, key)[1]
        sequence = experiment.as_bonus_sees(sequence.replace(extras=extras))
        scores = jnp.where(batches.step.start, 0.0, bonus.rewards(weights["bonus"], sequence)[0])
        shown = scores if experiment.has_bonus else None
        return batches.states, batches.step, facts.reward, facts.hidden, shown

    played = jax.jit(record, compiler_options=compiler_options("none"))(weights, seed_key(seed))
    return Play(experiment.task, *jax.tree.map(np.asarray, played))


def play(run: Run, seed: int, most_steps: int, greedy: bool) -> Play:
    """One episode."""
    whole = play_copies(run, 1, seed, most_steps, greedy)
    ends = np.flatnonzero(whole.steps.last)
    first = (slice(ends[0] + 1 if len(ends) else None), 0)
    leaves = (whole.states, whole.steps, whole.rewards, whole.hidden, whole.bonus)
    return Play(whole.task, *jax.tree.map(lambda x: x[first], leaves))
