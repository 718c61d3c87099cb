"""`rrm compare` says what a comparison will cost, and hands it to the workflow."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import psutil
from toolz import groupby

from rrm.config.errors import UserError
from rrm.config.params import Params
from rrm.identity.identities import Identities
from rrm.pipeline import cost
from rrm.pipeline.goals import goal_of
from rrm.planning.grid import Planner
from rrm.planning.lint import lint
from rrm.planning.tuning import sweeps_to_run
from rrm.records.plan import Plan, PlannedRun
from rrm.records.run import MANIFEST


def _price(runs: list[PlannedRun], cores: int) -> str:
    """A slow bonus takes longer than this."""
    training = sum(run.config.steps * cost.pace(run.config) for run in runs)
    cores = min(cores, len(runs))
    jobs = max(len({run.program for run in runs}), cores)
    minutes = (training + cost.START_UP_SECONDS * jobs) / 60
    steps = sum(run.config.steps for run in runs)
    return (
        f"{len(runs):,} runs, {steps:,} steps, about {max(minutes, 1):,.0f} core-minutes "
        f"({max(minutes / cores, 1):,.0f} min on {cores} {'cores' if cores > 1 else 'core'})"
    )


def _pairs(plan: Plan) -> list[PlannedRun]:
    """Return a run of each task and method, on the task's last rung."""
    return list({(run.config.task, run.config.method): run for run in plan.runs}.values())


def _tuning_selections(plan: Plan) -> Iterator[dict[str, Any]]:
    for task, runs in groupby(lambda run: run.config.task, _pairs(plan)).items():
        methods = ",".join(run.config.method for run in runs)
        yield {"scale": plan.scale, "envs": task, "methods": methods}


def _announcement(
    params: Params, plan: Plan, identities: Identities, cores: int, tune: bool
) -> Iterator[str]:
    assert plan.comparison is not None
    method, published = plan.comparison.method, plan.comparison.published
    for task, runs in groupby(lambda run: run.config.task, plan.runs).items():
        rungs = ", ".join(dict.fromkeys(str(run.config.rung) for run in runs))
        others = dict.fromkeys(run.config.method for run in runs if run.config.method != method)
        against = f"published {', '.join(published[task].methods)}" if task in published else ""
        against = against or f"{', '.join(others)}, trained here"
        yield f"{method} on {task} (rungs {rungs}), against {against}."
    yield from plan.comparison.notes
    if plan.outdated_choices:
        yield f"Tuned on older code or other settings: {', '.join(plan.outdated_choices)}."
    untuned = []
    for selection in _tuning_selections(plan):
        try:
            untuned += sweeps_to_run(Planner(params, selection), identities)
        except UserError:
            if tune:
                raise
    if untuned:
        price = _price([run for sweep in untuned for run in sweep.runs], cores)
        names = ", ".join(dict.fromkeys(sweep.runs[0].config.method for sweep in untuned))
        offer = f"Not tuned: {names}. --tune first spends the baselines' tuning budget"
        yield f"{'Tuning first' if tune else offer}: {price}."
    done = [x for x in plan.distinct_runs if (params.root / x.directory / MANIFEST).exists()]
    left = [run for run in plan.distinct_runs if run not in done or (tune and untuned)]
    if left:
        yield f"To train: {_price(left, cores)}."
    else:
        yield "Every run is already trained."


def _terminate(workflow: psutil.Process) -> None:
    """Stop its jobs too, which Snakemake alone would let finish, and wait for their checkpoints."""
    workflow.terminate()  # first, so that it starts no more of them
    jobs = workflow.children(recursive=True)
    for job in jobs:
        with suppress(psutil.NoSuchProcess):
            job.terminate()
    psutil.wait_procs([workflow, *jobs], timeout=60)


def _workflow(target: str, config: dict[str, Any], arguments: list[str]) -> int:
    # Snakemake reads each value as YAML, so a name such as `no` or `1e3` needs its quotes.
    pairs = [f"{key}={json.dumps(value)}" for key, value in config.items()]
    command = [sys.executable, "-P", "-m", "snakemake", target, *arguments, "--config", *pairs]
    with subprocess.Popen(command) as workflow:

        def stop(number: int, _: object) -> None:
            _terminate(psutil.Process(workflow.pid))
            sys.exit(128 + number)

        before = signal.signal(signal.SIGTERM, stop)
        try:
            while True:
                with suppress(KeyboardInterrupt):  # it got the same Ctrl-C, and saves checkpoints
                    return workflow.wait()
        finally:
            signal.signal(signal.SIGTERM, before)


def compare(
    params: Params,
    selection: dict[str, Any],
    cores: int,
    tune: bool,
    dry_run: bool,
    arguments: list[str],
) -> int:
    """Return the workflow's exit status. `arguments` go to Snakemake."""
    lint(params)
    identities = Identities(params.root)
    plan = goal_of("all", params, selection, identities).plan
    print(*_announcement(params, plan, identities, cores, tune), sep="\n", flush=True)
    if dry_run:
        return 0
    arguments = ["--cores", str(cores), *arguments]
    for config in _tuning_selections(plan) if tune else ():
        status = _workflow("tune", config, arguments)
        if status:
            return status
    return _workflow("all", selection, arguments)
