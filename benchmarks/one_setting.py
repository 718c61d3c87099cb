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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc
from toolz import groupby

from benchmarks.scored import RECORDS, append, bounds, standard, trained, untuned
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
SEARCH = RECORDS / "one-setting.csv"
FIRST_SEED = 700_000  # no group, tuning or calibration has these


def values_at(position: np.ndarray) -> dict[str, float]:
    return {key: value_at(RANGES[key], x) for key, x in zip(RANGES, position, strict=True)}


@dataclass(frozen=True)
class Attempt:
    """One run on each development task."""

    method: str
    seed: int
    values: dict[str, float]
    labels: dict[str, int]  # which tell it from the method's others in the records

    def config(self, task: str) -> RunConfig:
        row, given = self.method, DEVELOPMENT[task]
        if row not in standard().params.values.methods:
            row, given = "ppo-trail", given | {"bonus.name": f"benchmarks.designs:{self.method}"}
        has = untuned(task, 0, row, from_command_line(given)).flat()
        values = {key: value for key, value in self.values.items() if key in has}
        return untuned(task, 0, row, from_command_line(given | values)).seeded(self.seed)


def tried(attempts: list[Attempt], task: str) -> list[Row]:
    configs = [attempt.config(task) for attempt in attempts]
    scale = bounds(task, configs[0].env)
    return [
        {"method": attempt.method, "task": task}
        | attempt.labels
        | {"score": scale.normalise(row["area"]), "seconds": round(row["seconds"])}
        for attempt, row in zip(attempts, trained(configs), strict=True)
    ]


def run(attempts: list[Attempt], processes: int, out: Path) -> None:
    """Add to the records whatever they lack of these attempts."""
    records = pd.read_csv(out).drop(columns=["score", "seconds"]) if out.exists() else None
    done = set() if records is None else set(records.itertuples(index=False, name=None))
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        jobs = [
            pool.submit(tried, missing, task)
            for method, own in groupby(lambda attempt: attempt.method, attempts).items()
            for task in reversed(DEVELOPMENT)  # the slowest first
            if (missing := [x for x in own if (method, task, *x.labels.values()) not in done])
        ]
        for job in as_completed(jobs):
            append(job.result(), out, digits=4)


def best_values(records: pd.DataFrame) -> dict[str, float]:
    """Return the top of tuning's fit to one method's records."""
    positions, scores = POSITIONS[records["point"]], records["score"].to_numpy()
    labels = (records[column].to_numpy(str) for column in ("method", "task"))
    return values_at(choose(Runs([0] * len(RANGES), positions, scores, *labels))[0])


def summary(records: pd.DataFrame) -> Iterator[Row]:
    """Give each method's mean scores over its points, and its best setting."""
    for method, own in records.groupby("method", sort=False):
        means = own.groupby("task")["score"].mean().reindex(list(DEVELOPMENT))
        about = {"method": method, "points": own["point"].nunique(), "mean": round(means.mean(), 2)}
        yield about | means.round(2).to_dict() | best_values(own)


def main(methods: list[str], points: int, processes: int, out: Path) -> None:
    attempts = [
        Attempt(method, FIRST_SEED + point, values_at(POSITIONS[point]), {"point": point})
        for method in methods
        for point in range(points)
    ]
    run(attempts, processes, out)
    print_table("Mean normalised area, and the best setting", list(summary(pd.read_csv(out))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="without any, it only prints its records")
    parser.add_argument("--points", type=int, default=4)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=SEARCH)
    with exit_on_errors():
        main(**vars(parser.parse_args()))
