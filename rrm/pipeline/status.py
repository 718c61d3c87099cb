"""Says how far a plan has come, and how long the rest should take."""

import math
import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

import humanize

from rrm.records.files import DamagedError
from rrm.records.plan import Plan, PlannedRun
from rrm.records.rounds import latest_plan
from rrm.records.run import MANIFEST, read_run
from rrm.records.work import Work

if TYPE_CHECKING:
    from rrm.analysis.results import Results

STATES = ("done", "diverged", "running", "failed", "to do")


@dataclass(frozen=True)
class RunStatus:
    run: PlannedRun
    state: str
    steps: int = 0
    train_seconds: float = 0.0
    compile_seconds: float = 0.0
    note: str = ""
    job: int = 0  # runs with the same number train in one process


def latest_results(root: Path) -> "Results | None":
    """Return those of the latest invocation's plan."""
    from rrm.analysis.compared import Compared  # late: `rrm status` needs no statistics
    from rrm.analysis.results import Results

    plan = latest_plan(root)
    if plan is None:
        return None
    try:
        return Compared(root, plan) if plan.comparison else Results(root, plan)
    except (OSError, ValueError):  # its baselines are gone
        return None


def status_of(root: Path, planned: PlannedRun) -> RunStatus:
    work = Work.of(root, planned.hash)
    if (root / planned.directory / MANIFEST).exists():
        try:
            run = read_run(root / planned.directory)
        except DamagedError as error:
            return RunStatus(planned, "failed", note=f"damaged: {error}")
        state, facts, note = "diverged" if run.diverged else "done", run.record, ""
    else:
        facts, note = work.progress() or {}, work.failure() or ""
        state = "running" if work.running() else "failed" if note else "to do"
    steps, training, compiling = (
        facts.get(k, 0) for k in ("steps", "train_seconds", "compile_seconds")
    )
    return RunStatus(planned, state, steps, training, compiling, note)


def survey(root: Path, plan: Plan) -> list[RunStatus]:
    jobs = {run.hash: number for number, batch in enumerate(plan.batches) for run in batch}
    return [replace(status_of(root, run), job=jobs[run.hash]) for run in plan.distinct_runs]


def seconds_left(statuses: list[RunStatus]) -> float | None:
    """Estimate from the pace of the most similar runs so far, or give None until one has a pace."""

    def similar_runs(status: RunStatus) -> list[tuple[str, ...]]:
        config = status.run.config
        agent = config.agent["name"]
        return [
            (status.run.hash,),
            (config.task, config.method),
            (config.task, agent),
            (agent,),
            (),
        ]

    paces: dict[tuple[str, ...], list[float]] = defaultdict(list)
    timed = [status for status in statuses if status.steps]
    for status in timed:
        for key in similar_runs(status):
            paces[key].append(status.train_seconds / status.steps)
    if not timed:
        return None
    typical = {key: mean(values) for key, values in paces.items()}
    start_up = mean(status.compile_seconds for status in timed)
    waits = [
        max(status.run.config.steps - status.steps, 0)
        * next(typical[key] for key in similar_runs(status) if key in typical)
        + (0 if status.state == "running" else start_up)
        for status in statuses
        if status.state not in ("done", "diverged")
    ]
    workers = len({x.job for x in statuses if x.state == "running"}) or os.cpu_count() or 1
    return max(sum(waits) / workers, *waits, 0.0)


def progress_line(statuses: list[RunStatus]) -> str | None:
    """Return None when there is nothing left to train, or no pace to go by."""
    done = sum(status.state in ("done", "diverged") for status in statuses)
    left = seconds_left(statuses)
    if done == len(statuses) or left is None:
        return None
    wait = humanize.precisedelta(60 * math.ceil(left / 60), minimum_unit="minutes", format="%d")
    return f"{done:,} of {len(statuses):,} runs are finished. About {wait} of training is left."
