"""Trains each cell of a scale for a few updates: `python -m benchmarks.cells SCALE [TASK ...]`.

A cell passes if its agent's weights move and all weights stay finite. Nothing is stored.
"""

import argparse
import math
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from rrm.config import params
from rrm.config.run import RunConfig
from rrm.pipeline.failures import exit_on_errors
from rrm.planning.scale import make_plan
from rrm.training import runtime

PASSED = "trains"


def iterations_to_learn(config: RunConfig) -> int:
    """One, which is several updates, after any that only fill a replay."""
    agent = config.agent
    window = agent.get("burn_in", 0) + agent.get("window", 0)
    waiting = max(agent.get("warmup", 0) / agent["num_envs"], window)
    return math.ceil(waiting / agent["rollout"]) + 1


def check(config: RunConfig) -> str:
    runtime.prepare()
    import jax

    from rrm.training.trainer import Trainer

    jax.clear_caches()  # or the worker would keep every program that it has compiled
    # Compiling is most of the work.
    trainer = Trainer(config.model_copy(update={"optimise": "light"}))
    trainer.start()
    before = jax.tree.map(np.array, trainer.experiment.weights(trainer.state)["agent"])
    while trainer.progress.iteration < iterations_to_learn(trainer.config) and not trainer.finished:
        trainer.advance(1)
    after = trainer.experiment.weights(trainer.state)
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(after)):
        return "diverges"
    same = jax.tree.map(np.array_equal, before, after["agent"])
    return "does not move" if all(jax.tree.leaves(same)) else PASSED


def main(scale: str, tasks: list[str]) -> int:
    plan = make_plan(params.nearest(), {"scale": scale} | ({"envs": tasks} if tasks else {}))
    firsts = [run for run in plan.distinct_runs if run.config.seed == 0]
    failed, spawn = 0, multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(os.cpu_count(), spawn) as pool:
        outcomes = [pool.submit(check, run.config) for run in firsts]
        for run, outcome in zip(firsts, outcomes, strict=True):
            result = repr(outcome.exception()) if outcome.exception() else outcome.result()
            failed += result != PASSED
            print(f"{run.condition}: {result}", flush=True)
    print(f"{len(firsts) - failed} of {len(firsts)} distinct cells train.")
    return int(failed > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale")
    parser.add_argument("tasks", nargs="*")
    with exit_on_errors():
        sys.exit(main(**vars(parser.parse_args())))
