"""An invocation of the workflow does this before and after its jobs."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from rrm.config.choices import choices_file
from rrm.config.claims import load_claims
from rrm.config.errors import say
from rrm.config.params import template_dir
from rrm.pipeline import derived
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.graph import CLI
from rrm.pipeline.invocation import Invocation
from rrm.pipeline.rounds import whole_scale
from rrm.pipeline.status import progress_line
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import Plan
from rrm.records.published import PUBLISHED_REPORT, write_index
from rrm.records.run import MANIFEST
from rrm.records.work import STATE, Work
from rrm.training.capacity import check_fits

PROGRESS_SECONDS = 30.0


def _tell_progress(invocation: Invocation) -> None:
    wait = PROGRESS_SECONDS
    while True:
        time.sleep(wait)
        started = time.monotonic()
        with suppress(OSError):  # a job may move a file while it is being read
            line = progress_line(invocation.root, invocation.latest.planned.plan)
            if line:
                say(line)
        wait = max(PROGRESS_SECONDS, 50 * (time.monotonic() - started))


def _refuse_what_cannot_fit(plan: Plan) -> None:
    for runs in plan.conditions:
        if not all((run.directory / MANIFEST).exists() for run in runs):
            check_fits(runs[0].config, runs[0].identity.least_bytes)


def _announce_unjudgeable(root: Path, plan: Plan) -> None:
    from rrm.analysis.unjudgeable import unjudgeable  # late: it imports the statistics

    for notice in dict.fromkeys(unjudgeable(plan, load_claims(root))):
        say(notice)


def _introduce(root: Path, plan: Plan) -> None:
    """Say first what there is to read at once, and what the wait is for."""
    pages = (folder / PUBLISHED_REPORT / "index.html" for folder in (root, template_dir()))
    page = next(filter(Path.exists, pages), None)
    if page and not plan.comparison:
        say(f"The published report, with every verdict, is ready to read: {page}")
    line = progress_line(root, plan)
    if line:
        say(f"At {plan.scale} scale, {line}")


def start(invocation: Invocation, on_this_machine: bool) -> None:
    root, plan = invocation.root, invocation.latest.planned.plan
    with exit_on_errors():
        if on_this_machine:
            _refuse_what_cannot_fit(plan)
        _introduce(root, plan)
        if plan.verdicts and not plan.comparison:
            _announce_unjudgeable(root, plan)
        if invocation.goal.target == "publish":  # so that whatever is stored can be read at once
            write_index(root, whole_scale(root, invocation.goal))
    threading.Thread(target=_tell_progress, args=(invocation,), daemon=True).start()


def _sync() -> None:
    if os.environ.get("RRM_SYNC") == "0":
        return
    # It has a process of its own, so that nothing MLflow does can fail the workflow.
    if subprocess.run([*CLI, "sync"], check=False).returncode:
        say("MLflow was not updated. The results are whole; `rrm sync` tries again.")


def succeed(invocation: Invocation) -> None:
    _sync()
    label, path = {
        "all": ("Report", Path(invocation.page)),
        "tune": ("Choices", choices_file(invocation.goal.plan.scale)),
        "publish": ("Report", PUBLISHED_REPORT / "index.html"),
    }[invocation.goal.target]
    if path.exists() and not invocation.goal.plan.comparison:  # that has its own last word
        say(f"\n{label}: {invocation.root / path}")


def _name_failures(root: Path, plan: Plan) -> None:
    for run in plan.distinct_runs:
        failure = Work.of(root, run.hash).failure()
        if failure:
            say(f"Failed: {run.directory}: {failure.splitlines()[0]}")
    for item in plan.computations:
        log = STATE / f"logs/compute/{item.directory.parent.name}-{item.hash}.log"
        if log.exists() and not (item.directory / COMPUTATION_MANIFEST).exists():
            cause = log.read_text(errors="replace").strip().rpartition("\n")[2]
            say(f"Failed: {item.directory}: {cause}")


def fail(invocation: Invocation) -> None:
    _sync()
    root, plan = invocation.root, invocation.latest.planned.plan
    _name_failures(root, plan)
    if invocation.goal.target == "all":  # Snakemake skips what follows a failed job
        with suppress(OSError):
            derived.remove_stamps(Path(invocation.report_stamp).parent)
        try:
            derived.write_report(root, plan)
        except Exception as error:
            say(f"No partial report could be written: {error!r}")
        else:
            say(f"\nPartial report: {root / invocation.page}")
    say(f"Logs are in {STATE / 'logs'}. The same command tries what is missing again.")
