"""Checks that the agents learn as well as they should: `python -m benchmarks.learning [CHECK ...]`.

It prints the tables of docs/learning.md, and exits with 1 if a check falls short. Runs go to
results/runs like any others, so a second call trains nothing.
"""

import math
import multiprocessing
import os
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from typing import Any

from benchmarks.timing import Row, isolated, print_table
from rrm.config.errors import suggestion
from rrm.pipeline.single import configure, train
from rrm.records.run import Run

SEEDS = range(3)
Seeds = list[Future[Run]]
# POBAX's PPO ends at 11.4, 13.9 and 14.6 with these, on a rock layout of its own for each seed.
POBAX = {
    "agent.width": 64,
    "agent.num_envs": 32,
    "agent.rollout": 128,
    "agent.epochs": 4,
    "agent.minibatches": 4,
    "agent.learning_rate": 2.5e-3,
    "agent.gae_lambda": 0.7,
    "agent.entropy": 0.2,
}


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(os.cpu_count(), multiprocessing.get_context("spawn"))


def _seeds(env: str, method: str, steps: float | None, changes: list[Any] | None = None) -> Seeds:
    """Starts the runs, and doesn't wait for them."""
    return [
        _pool().submit(train, env, method, s, steps, "standard", changes[s] if changes else ())
        for s in SEEDS
    ]


def _row(started: Seeds, metric: str) -> tuple[Row, list[float]]:
    runs = [run.result() for run in started]
    scores = [run.final[metric] for run in runs]
    return {
        "task": runs[0].config.task,
        "method": runs[0].config.method,
        "steps": f"{runs[0].config.steps:,}",
        "seconds a run": statistics.mean(run.record["train_seconds"] for run in runs),
        "seeds": ", ".join(f"{score:.3g}" for score in scores),
        "mean": statistics.mean(scores),
    }, scores


def rocksample() -> Iterator[Row]:
    """Discounted return of PPO at POBAX's reference setting"""
    changes = [POBAX | {"env.layout_seed": seed} for seed in SEEDS]
    row, _ = _row(_seeds("rocksample", "ppo", 2e6, changes), "discounted_return")
    yield row | {"target": 12.5, "met": row["mean"] >= 12.5}


def gymnax() -> Iterator[Row]:
    """Return of SAC on gymnax's tasks. Most seeds must reach the target."""
    tasks = (("gymnax:Pendulum-v1", 1e5, -250), ("gymnax:CartPole-v1", 3e5, 400))
    for started, target in [(_seeds(env, "sac", steps), target) for env, steps, target in tasks]:
        row, scores = _row(started, "return")
        yield row | {"target": target, "met": statistics.median(scores) >= target}


def random_return(env: str) -> Row:
    from rrm.computations.task import NUM_ENVS, random_scores
    from rrm.envs.batch import EnvBatch
    from rrm.training.parts import build_task

    task = build_task(configure(env, "ppo", scale="standard").env)
    return dict(random_scores(EnvBatch(task, NUM_ENVS)))


def oracles() -> Iterator[Row]:
    """Return of the oracle controls at `standard` scale. Every seed must clearly beat random."""
    envs, methods = (
        ("clock", "rocksample", "pointmaze", "my-way-home"),
        ("ppo-oracle", "sac-oracle"),
    )
    for env, oracles in {env: [_seeds(env, m, None) for m in methods] for env in envs}.items():
        random = isolated("learning:random_return", env)["return"]
        for started in oracles:
            row, scores = _row(started, "return")
            error = statistics.stdev(scores) / math.sqrt(len(scores))
            met = min(scores) > random and row["mean"] - 2 * error > random
            yield row | {"random": random, "met": met}


CHECKS = {check.__name__: check for check in (rocksample, gymnax, oracles)}

if __name__ == "__main__":
    for name in set(sys.argv[1:]) - set(CHECKS):
        sys.exit(f"Unknown check '{name}'. {suggestion(name, CHECKS)}")
    results = []
    for name in sys.argv[1:] or CHECKS:
        rows = list(CHECKS[name]())
        print_table(str(CHECKS[name].__doc__), rows)
        results += [row["met"] for row in rows]
    sys.exit(not all(results))
