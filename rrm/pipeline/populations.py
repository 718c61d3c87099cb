"""Cuts a round's missing runs into jobs. The runs of one job share a program."""

import math
from pathlib import Path

from toolz import groupby, partition_all

from rrm.records.plan import Plan, PlannedRun
from rrm.records.run import MANIFEST

FIRST = 60_000  # the priority of the first figure's runs. Computations have 50,000.


def _parts(population: list[PlannedRun], plan: Plan, all_steps: int) -> int:
    """Each further job compiles again, so cut only what would keep other workers idle."""
    workers = plan.workers.of(population[0])
    share = sum(run.config.steps for run in population) / all_steps
    return min(workers, len(population), math.ceil(2 * workers * share))


def jobs_of(root: Path, plan: Plan) -> list[list[PlannedRun]]:
    missing = [run for run in plan.distinct_runs if not (root / run.directory / MANIFEST).exists()]
    all_steps = sum(run.config.steps for run in missing)
    jobs: list[list[PlannedRun]] = []
    for population in groupby(lambda run: run.program, missing).values():
        if plan.seeds_per_job:
            jobs += map(list, partition_all(plan.seeds_per_job, population))
        else:
            parts = _parts(population, plan, all_steps)
            jobs += (population[first::parts] for first in range(parts))
    return jobs


def priorities(plan: Plan, jobs: list[list[PlannedRun]]) -> dict[str, int]:
    """Give each run's priority, by its hash.

    Populations finish in order, so that a stopped invocation leaves whole ones. Each one's first
    job starts early, so that the others find their program compiled.
    """
    shown_first = {run.hash for run in plan.first_figure}
    found: dict[str, int] = {}
    for rank, parts in enumerate(reversed(groupby(lambda job: job[0].program, jobs).values())):
        for job in parts:
            priority = 2 * rank + (3 if job is parts[0] else 0)
            if any(run.hash in shown_first for run in job):
                priority += FIRST
            found |= {run.hash: priority for run in job}
    return found
