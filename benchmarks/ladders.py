"""Measures the rungs with the controls alone: `python -m benchmarks.ladders [TASK ...]`.

It gives each rung's share of episodes won by a random policy, and each control's at the end of
training at `standard` scale. The controls of an agent have the same settings. Runs are kept in
results/runs, so it resumes.
"""

import argparse
import itertools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from benchmarks.timing import Row, print_table
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.single import configure, train
from rrm.training import runtime

FIRST_SEED = 500_000  # neither a group nor tuning has these
CONTROLS = ("", "-placebo", "-episodic-oracle")
EPISODES = 4096
STEPS = {"clock": 1.5e6, "pointmaze": 1e6, "my-way-home": 1e6}


def random_success(task: str, rung: int) -> float:
    """Exact on Clock, and otherwise over each environment's first episode."""
    runtime.prepare()
    import jax

    from rrm.analysis.optima import exact_clock
    from rrm.envs.batch import EnvBatch
    from rrm.training.experiment import random_policy, seed_key
    from rrm.training.parts import build_task

    env = configure(task, "ppo", scale="standard", rung=rung).env
    if exact := exact_clock(env, "return"):
        return exact[0]
    envs = EnvBatch(build_task(env), EPISODES)

    def step(now: tuple, keys: jax.Array) -> tuple[tuple, jax.Array]:
        batch, over = now
        batch, _ = envs.step(keys[1], batch, random_policy(envs)((), batch.step, keys[0])[1])
        won = ~over & batch.step.last & (batch.step.discount == 0)
        return (batch, over | batch.step.last), won.sum()

    keys = jax.random.split(seed_key(0), (env["max_steps"] // env["repeat"] + 2, 2))
    start = (envs.initial_state(), jax.numpy.zeros(EPISODES, bool))
    return int(jax.jit(lambda: jax.lax.scan(step, start, keys)[1].sum())()) / EPISODES


def final_returns(task: str, rung: int, agent: str, control: str, seeds: int) -> Row:
    # The plain agent has a tuned entropy, and the others must have the same.
    plain = configure(task, agent, scale="standard").agent
    changes = {f"agent.{option}": value for option, value in plain.items()}
    changes |= {"bonus.scale": 1} if control else {}
    runs = [
        train(task, agent + control, seed, STEPS[task], "standard", changes, rung=rung)
        for seed in range(FIRST_SEED, FIRST_SEED + seeds)
    ]
    return {
        "task": task,
        "rung": rung,
        "method": agent + control,
        "final return of each seed": " ".join(f"{run.final['return']:.2f}" for run in runs),
        "seconds a run": sum(run.record["train_seconds"] for run in runs) / seeds,
    }


def main(tasks: list[str], rungs: list[int], agents: list[str], seeds: int) -> None:
    with ProcessPoolExecutor(os.cpu_count(), multiprocessing.get_context("spawn")) as pool:
        places = list(itertools.product(tasks, rungs))
        chances = pool.map(random_success, *zip(*places, strict=True))
        pairs = zip(places, chances, strict=True)
        print_table("A random policy", [{"task": t, "rung": r, "wins": x} for (t, r), x in pairs])
        cells = itertools.product(tasks, rungs, agents, CONTROLS, [seeds] if seeds else [])
        if rows := [job.result() for job in [pool.submit(final_returns, *x) for x in cells]]:
            print_table("The controls", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(STEPS))
    parser.add_argument("--rungs", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--agents", nargs="+", default=["ppo", "sac"])
    parser.add_argument("--seeds", type=int, default=3, help="0 measures only the random policy")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
