"""Measures the rungs with the controls alone: `python -m benchmarks.ladders [TASK ...]`.

It gives each rung's share of episodes won by a random policy, and each control's final normalised
score at `standard` scale. The controls are untuned, so those of an agent have the same settings.
"""

import argparse
import itertools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.scored import CALIBRATION, RESERVED, bounds, trained, untuned
from benchmarks.timing import Row, print_table
from rrm.analysis.optima import exact_random_score
from rrm.config.claims import load_claims
from rrm.config.settings import from_command_line
from rrm.pipeline.failures import exit_on_errors
from rrm.training import runtime

CONTROLS = {"plain": "", "placebo": "-placebo", "oracle": "-oracle"}
EPISODES = 4096


def random_success(task: str, rung: int) -> float:
    """Exact on Clock, and otherwise over each environment's first episode."""
    runtime.prepare()
    import jax

    from rrm.envs.batch import EnvBatch
    from rrm.training.experiment import random_policy, seed_key
    from rrm.training.parts import build_task

    env = untuned(task, rung, "ppo").env
    if env["name"] == "clock":
        return exact_random_score(env, "return")
    envs = EnvBatch(build_task(env), EPISODES)

    def step(now: tuple, keys: jax.Array) -> tuple[tuple, jax.Array]:
        batch, over = now
        batch, _ = envs.step(keys[1], batch, random_policy(envs)((), batch.step, keys[0])[1])
        won = ~over & batch.step.last & (batch.step.discount == 0)
        return (batch, over | batch.step.last), won.sum()

    keys = jax.random.split(seed_key(0), (envs.params.max_steps_in_episode // env["repeat"] + 2, 2))
    start = (envs.initial_state(), jax.numpy.zeros(EPISODES, bool))
    return int(jax.jit(lambda: jax.lax.scan(step, start, keys)[1].sum())()) / EPISODES


def controlled(
    task: str, rung: int, agent: str, control: str, seeds: range, changes: list[str]
) -> list[Row]:
    """Train one control. A change to the bonus doesn't reach the plain agent, which has none."""
    changes = [x for x in changes if control != "plain" or not x.startswith("bonus.")]

    config = untuned(task, rung, agent + CONTROLS[control], from_command_line(changes))
    scale = bounds(task, config.env)
    about = {"task": task, "rung": rung, "agent": agent, "control": control}
    return [
        about
        | row
        | {"score": scale.normalise(row["discounted_return"])}
        | {"normalised_area": scale.normalise(row["area"])}
        for row in trained([config.seeded(seed) for seed in seeds])
    ]


def summary(runs: pd.DataFrame) -> list[Row]:
    cells = runs.pivot_table("score", ["task", "rung", "agent"], "control")
    cells = cells.reindex(columns=list(CONTROLS))
    cells["lead"] = cells["oracle"] - cells[["plain", "placebo"]].max(axis=1)
    cells["informative"] = cells["lead"] >= load_claims(Path()).informative
    cells["slowest run, s"] = runs.groupby(["task", "rung", "agent"])["seconds"].max()
    return cells.round(2).reset_index().to_dict("records")


def main(
    tasks: list[str],
    rungs: list[int],
    agents: list[str],
    controls: list[str],
    seeds: int,
    reserved: bool,
    changes: list[str],
    processes: int,
    out: Path | None,
) -> None:
    first, rows = RESERVED if reserved else CALIBRATION, []
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        places = list(itertools.product(tasks, rungs))
        if not seeds:
            chances = zip(places, pool.map(random_success, *zip(*places, strict=True)), strict=True)
            wins: list[Row] = [{"task": t, "rung": r, "wins": x} for (t, r), x in chances]
            print_table("A random policy", wins)
            return
        chosen = [range(first, first + seeds)]
        cells = itertools.product(tasks, rungs, agents, controls, chosen, [changes])
        for job in [pool.submit(controlled, *cell) for cell in cells]:
            rows += job.result()
            if out:
                pd.DataFrame(rows).to_csv(out, index=False, float_format="%.7g")
    print_table("Final normalised scores of the controls", summary(pd.DataFrame(rows)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["clock", "pointmaze", "my-way-home"])
    parser.add_argument("--rungs", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--agents", nargs="+", default=["ppo", "sac"])
    parser.add_argument("--controls", nargs="+", default=list(CONTROLS), choices=CONTROLS)
    parser.add_argument("--seeds", type=int, default=3, help="0 measures only the random policy")
    parser.add_argument("--reserved", action="store_true", help="use the confirmation's seeds")
    parser.add_argument("--set", dest="changes", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, help="a CSV file for every run's scores")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
