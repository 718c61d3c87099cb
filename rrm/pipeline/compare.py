"""`rrm compare` says what a comparison will cost, and hands it to the workflow."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from rrm.config import given
from rrm.config import params as params_file
from rrm.config.errors import UserError, say
from rrm.config.params import own_or_default
from rrm.pipeline.handover import hand_over
from rrm.records.rounds import latest_plan
from rrm.training import runtime

if TYPE_CHECKING:
    from rrm.report.comparison_result import ComparisonResult

QUIET = [
    "--quiet",
    "rules",
    "progress",
    "reason",
    "host",
]  # rrm says how far it is, and what failed
# Snakemake prints these unless it is silenced, errors and all.
ROUTINE = (
    *("Using ", "Assuming ", "Building DAG", "Conda environments", "Select jobs", "Execute "),
    *("DAG of jobs", "Updating checkpoint", "Complete log", "Elapsed time", "Nothing to be done"),
    *("Migrating .snakemake", "Migration complete"),
)


class WorkflowError(UserError):
    """The workflow has stopped early, and has said why."""

    def __init__(self, status: int) -> None:
        super().__init__("The comparison stopped, for the cause above. The same call resumes it.")
        self.status = status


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
    arguments = ["--snakefile", str(own_or_default(Path(), "Snakefile")), *arguments, *QUIET]
    command = [sys.executable, "-P", "-m", "snakemake", target, *arguments, "--config", *pairs]
    output: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **output, text=True, errors="replace") as workflow:

        def stop(number: int, _: object) -> None:
            _terminate(psutil.Process(workflow.pid))
            sys.exit(128 + number)

        before = signal.signal(signal.SIGTERM, stop)
        try:
            while True:
                with suppress(KeyboardInterrupt):  # it got the same Ctrl-C, and saves checkpoints
                    for line in workflow.stdout or ():  # a notebook shows only what Python prints
                        if line.strip() and not line.startswith(ROUTINE):
                            say(line.rstrip("\n"))
                    return workflow.wait()
        finally:
            signal.signal(signal.SIGTERM, before)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def compare(
    method: given.Method,
    env: given.Env | Iterable[given.Env] | None = None,
    *,
    rungs: int | str | Iterable[int] | None = None,
    against: str | Iterable[str] | None = None,
    seeds: int | None = None,
    most_seeds: int | None = None,
    tune: bool = False,
    retrain: bool = False,
    scale: str | None = None,
    baselines: str | os.PathLike[str] | None = None,
    cores: int | None = None,
    profile: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    name: str | None = None,
) -> "ComparisonResult | None":
    """Train one method, and judge it against the baselines. Finished runs are not trained again.

    Args:
        method: A row's label in params.yaml, or a row such as {"agent": "ppo", "bonus": Mine}.
        env: One task or several. By default they are those with baselines that the method takes.
        rungs: Only these rungs of each task.
        against: The baselines to judge it against. By default, the plain agent and the best.
        seeds: Train this many seeds, and no more unless `most_seeds` is given too.
        most_seeds: Add seeds up to this number while a verdict is open. By default it is 20.
        tune: Tune the method first, as the baselines were.
        retrain: Train the baselines too, wherever the published ones differ or are missing.
        scale: A scale of params.yaml. By default it is that of the baselines.
        baselines: A published folder, in place of the package's.
        cores: How many to train on. By default, all.
        profile: A profile for Snakemake, such as "profiles/slurm".
        dry_run: Only print the plan and its cost, and return None.
        name: The label of a row that is given. By default its components' names make one.
    """
    runtime.prepare()
    from rrm.analysis.compared import Compared  # late: `prepare` comes before JAX
    from rrm.identity.identities import Identities
    from rrm.pipeline.announcement import announcement, tuning_selections
    from rrm.pipeline.derived import report_page
    from rrm.pipeline.goals import goal_of
    from rrm.planning.lint import lint
    from rrm.report.comparison_result import ComparisonResult

    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise UserError(f"--cores: should be a whole number from 1, not {cores!r}.")
    params, label = given.with_method(params_file.nearest(), method, name)
    tasks = []
    for each in _listed(env):
        params, task = given.with_task(params, each)
        tasks.append(task)
    lint(params)
    entries = {"entries": str(hand_over(params.entries))}
    asked = {
        "compare": label,
        "envs": ",".join(tasks) or None,
        "rungs": ",".join(map(str, _listed(rungs))) or None,
        "methods": ",".join(map(str, _listed(against))) or None,
        "seeds": seeds,
        "most_seeds": most_seeds,
        "retrain": int(retrain) or None,
        "scale": scale,
        "baselines": baselines and os.fspath(baselines),
    }
    selection = given.as_written({key: x for key, x in asked.items() if x is not None})
    plan = goal_of("all", params, selection, Identities(params.root)).plan
    cores = cores or os.cpu_count() or 1
    print(*announcement(params, plan, cores, tune), sep="\n", flush=True)
    if dry_run:
        return None
    arguments = ["--cores", str(cores), *(["--profile", os.fspath(profile)] if profile else [])]
    steps = [("tune", x) for x in tuning_selections(plan) if tune] + [("all", selection)]
    for target, config in steps:
        status = _workflow(target, config | entries, arguments)
        if status:
            raise WorkflowError(status)
    finished = latest_plan(params.root)
    assert finished is not None
    return ComparisonResult(Compared(params.root, finished), params.root / report_page(finished))
