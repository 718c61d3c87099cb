"""Trains runs into results/runs, where the workflow and later calls find them, and scores them."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rrm.analysis.measures import area
from rrm.identity.identities import Identities
from rrm.pipeline.exclusive import train_missing
from rrm.pipeline.populations import jobs_of
from rrm.records.plan import Plan, PlannedCondition, PlannedRun, Workers
from rrm.records.run import read_run
from rrm.records.work import Job, Work
from rrm.training import runtime


def _train_population(runs: list[PlannedRun]) -> None:
    root, started = Path.cwd(), time.perf_counter()
    runtime.prepare()
    jobs = [Job(x.config, x.identity, root / x.directory, Work.of(root, x.hash)) for x in runs]
    train_missing(jobs, None, root, "cpu", started)


def train(runs: list[PlannedRun], processes: int | None) -> None:
    """Train those that are missing."""
    workers = Workers(processes or os.cpu_count() or 1)
    jobs = jobs_of(Path.cwd(), Plan("", runs, [], workers=workers))
    with ProcessPoolExecutor(workers.cores, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(_train_population, jobs))


def areas(
    conditions: list[PlannedCondition], identities: Identities, processes: int | None
) -> list[list[float]]:
    """Return the area under the curve of each condition's seeds."""
    planned = [identities.runs(condition) for condition in conditions]
    train([run for runs in planned for run in runs], processes)
    return [[area(read_run(run.directory)) for run in runs] for runs in planned]
