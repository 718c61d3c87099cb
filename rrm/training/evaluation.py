"""Scores the greedy policy, on the task it trained on or on variants of it."""

from typing import Any

import jax

from rrm.agents.base import Agent
from rrm.config.run import RunConfig
from rrm.core.types import Array, Metrics, Tree
from rrm.envs.batch import EnvBatch
from rrm.training.compiler import compiler_options
from rrm.training.experiment import collect, seed_key
from rrm.training.parts import build_task
from rrm.training.tally import Tally, means


def _play(agent: Agent, envs: EnvBatch, steps: int, weights: Tree, seed: Array) -> Metrics:
    _, (arrivals, facts, _) = collect(
        envs,
        lambda carry, step, key: agent.act(weights, carry, step, key, greedy=True),
        envs.initial_state(),
        agent.initial_carry(envs.size),
        seed_key(seed),
        steps + 1,  # the first step only resets
    )
    return Tally.empty(envs.size, 0, False).add(arrivals, facts)[1]


def evaluate(config: RunConfig, agent: Agent, weights: Tree) -> list[dict[str, Any]]:
    """One row for each entry of `config.evaluate["envs"]`, which overrides the task's options."""
    if config.evaluate is None:
        return []
    rows = []
    options = compiler_options("none" if config.optimise == "none" else "light")
    play = jax.jit(_play, static_argnums=(0, 1, 2), compiler_options=options)
    for changes in config.evaluate["envs"]:
        task = build_task(config.env | changes, config.stack)
        envs = EnvBatch(task, config.evaluate["num_envs"])
        sums = play(agent, envs, config.evaluate["steps"], weights, jax.numpy.uint32(config.seed))
        rows.append({"env": changes} | means({name: float(x) for name, x in sums.items()}))
    return rows
