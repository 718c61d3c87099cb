"""Plays one episode with a finished run's weights."""

from dataclasses import dataclass

import jax
import numpy as np

from rrm.core.types import Array, Sequence, TimeStep, Tree, at_time
from rrm.envs.batch import EnvBatch
from rrm.envs.task import Task
from rrm.records.run import Run
from rrm.training.compiler import compiler_options
from rrm.training.experiment import seed_key
from rrm.training.storage import load_weights


@dataclass(frozen=True)
class Episode:
    """Leaves are NumPy arrays over time."""

    task: Task
    states: Tree
    steps: TimeStep
    rewards: np.ndarray
    bonus: np.ndarray | None  # raw scores


def play(run: Run, seed: int, most_steps: int, greedy: bool) -> Episode:
    trainer, weights = load_weights(run)
    experiment = trainer.experiment
    agent, bonus, envs = experiment.agent, experiment.bonus, EnvBatch(experiment.task, 1)

    def record(weights: Tree, key: Array) -> Tree:
        def step(now: Tree, keys: Array) -> Tree:
            carry, action, _ = agent.act(weights["agent"], now[1], now[0].step, keys[0], greedy)
            batch, facts = envs.step(keys[1], now[0], action)
            return (batch, carry), (batch, facts)

        start = (envs.initial_state(), agent.initial_carry(1))
        batches, facts = jax.lax.scan(step, start, jax.random.split(key, (most_steps + 1, 2)))[1]
        sequence = Sequence(batches.step, bonus_carry=bonus.initial_carry(weights["bonus"], 1))
        extras = experiment.observe(weights["bonus"], sequence, facts, key)[1]
        sequence = experiment.as_bonus_sees(sequence.replace(extras=extras))
        return (
            batches.states,
            batches.step,
            facts.reward,
            bonus.rewards(weights["bonus"], sequence)[0],
        )

    played = jax.jit(record, compiler_options=compiler_options("none"))(weights, seed_key(seed))
    played = jax.tree.map(lambda x: np.asarray(x)[:, 0], played)
    ends = np.flatnonzero(played[1].last)
    states, steps, rewards, scores = at_time(played, slice(ends[0] + 1 if len(ends) else None))
    scores = np.where(steps.start, 0.0, scores) if experiment.has_bonus else None
    return Episode(experiment.task, states, steps, rewards, scores)
