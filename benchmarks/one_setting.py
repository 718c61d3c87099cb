"""Searches for one setting that serves every task: `python -m benchmarks.one_setting METHOD ...`.

A method is a row, or a class of `benchmarks.designs`. It runs once on each development task at each
of the first `--points` settings. Point n has the same values and the same seed for every method.
Whatever the file of records already has is not trained again.
"""

import argparse
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.scored import RECORDS, bounds, standard, trained, untuned
from benchmarks.timing import Row, print_table
from rrm.analysis.surface import Runs, choose
from rrm.config.params import Range
from rrm.config.run import RunConfig
from rrm.config.settings import from_command_line
from rrm.pipeline.failures import exit_on_errors
from rrm.planning.sampling import value_at

# The held-out tasks of MiniGrid must never be among these.
DEVELOPMENT: dict[str, dict[str, Any]] = {
    "my-way-home": {"rung": 2},
    "pointmaze": {"rung": 2},
    "deep-sea": {"rung": 1},
    "minigrid:DoorKey-8x8": {},
    "minigrid:UnlockPickup": {"steps": 500_000},
}
RANGES = {
    "bonus.scale": Range(low=0.05, high=5),
    "agent.entropy": Range(low=0.002, high=0.05),
    "bonus.learning_rate": Range(low=1e-4, high=1e-2),  # of those that learn
}
POSITIONS = qmc.Sobol(len(RANGES), scramble=False).random(256)[1:]  # the middle comes first
FIRST_SEED = 700_000  # no group, tuning or calibration has these


def values_at(position: np.ndarray) -> dict[str, float]:
    return {key: value_at(RANGES[key], x) for key, x in zip(RANGES, position, strict=True)}


def config_of(method: str, task: str, position: np.ndarray) -> RunConfig:
    row, given = method, DEVELOPMENT[task]
    if method not in standard().params.values.methods:
        row, given = "ppo-trail", given | {"bonus.name": f"benchmarks.designs:{method}"}
    has = untuned(task, 0, row, from_command_line(given)).flat()
    values = {key: value for key, value in values_at(position).items() if key in has}
    return untuned(task, 0, row, from_command_line(given | values))


def tried(method: str, task: str, points: list[int]) -> list[Row]:
    configs = [config_of(method, task, POSITIONS[x]).seeded(FIRST_SEED + x) for x in points]
    scale = bounds(task, configs[0].env)
    return [
        {"method": method, "task": task, "point": point}
        | {"score": scale.normalise(row["area"]), "seconds": round(row["seconds"])}
        for point, row in zip(points, trained(configs), strict=True)
    ]


def search(methods: list[str], points: int, processes: int, out: Path) -> None:
    done = set(
        pd.read_csv(out).set_index(["method", "task", "point"]).index if out.exists() else []
    )
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        jobs = [
            pool.submit(tried, method, task, missing)
            for method in methods
            for task in reversed(DEVELOPMENT)  # the slowest first
            if (missing := [x for x in range(points) if (method, task, x) not in done])
        ]
        for job in as_completed(jobs):
            new = pd.DataFrame(job.result())
            new.to_csv(out, mode="a", header=not out.exists(), index=False, float_format="%.4g")


def summary(records: pd.DataFrame) -> Iterator[Row]:
    """Give each method's mean scores over its points, and the top of tuning's fit to them."""
    for method, own in records.groupby("method", sort=False):
        positions, scores = POSITIONS[own["point"]], own["score"].to_numpy()
        labels = (own[column].to_numpy(str) for column in ("method", "task"))
        best = values_at(choose(Runs([0] * len(RANGES), positions, scores, *labels))[0])
        means = own.groupby("task")["score"].mean().reindex(list(DEVELOPMENT))
        about = {"method": method, "points": own["point"].nunique(), "mean": round(means.mean(), 2)}
        yield about | means.round(2).to_dict() | best


def main(methods: list[str], points: int, processes: int, out: Path) -> None:
    search(methods, points, processes, out)
    print_table("Mean normalised area, and the best setting", list(summary(pd.read_csv(out))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="without any, it only prints its records")
    parser.add_argument("--points", type=int, default=4)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=RECORDS / "one-setting.csv")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
