"""What an invocation of the workflow does before and after its jobs."""

import atexit
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rrm.config.choices import choices_file
from rrm.config.claims import load_claims
from rrm.config.errors import UserError
from rrm.pipeline import derived
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.goals import TUNED, more_to_train, whole_scale
from rrm.pipeline.graph import CLI, Graph
from rrm.pipeline.status import progress_line, survey
from rrm.planning.audit import audited
from rrm.planning.identity import Identities
from rrm.planning.probe import dismiss_workers
from rrm.planning.tuning import FIRST_SEED
from rrm.records.computation import COMPUTATION_MANIFEST, read_computation
from rrm.records.files import DamagedError
from rrm.records.plan import RUNS, Plan
from rrm.records.published import PUBLISHED_REPORT, write_index
from rrm.records.run import MANIFEST, read_run, run_directories
from rrm.records.work import STATE, Work, set_damaged_aside
from rrm.training.capacity import check_fits

PROGRESS_SECONDS = 30.0
_lock = FileLock(STATE / "workflow.lock")  # held until the process ends


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _take_lock() -> None:
    try:
        _lock.acquire(timeout=1)
    except Timeout:
        raise UserError(
            "The workflow is already running in this folder. Let it end, or stop it. "
            "`rrm status` shows how far it is."
        ) from None
    # With our lock free, Snakemake's own can only be left over from a kill. Its notes on
    # unfinished outputs would only have it delete whole ones: ours appear by rename.
    for leftover in (Path(".snakemake/locks"), Path(".snakemake/incomplete"), TUNED):
        shutil.rmtree(leftover, ignore_errors=True)


def _check_records(graph: Graph, dry_run: bool) -> bool:
    """Whether the plan's are all there and whole. Tuning's stored trials are checked too."""
    plan, whole = graph.all.plan, True
    trials = (x for x in run_directories(RUNS) if x.name.find("-") >= len(str(FIRST_SEED)))
    records = [x / MANIFEST for x in {*(run.directory for run in plan.runs), *trials}]
    for manifest in records + [x.directory / COMPUTATION_MANIFEST for x in plan.computations]:
        read = read_run if manifest.name == MANIFEST else read_computation
        try:
            whole &= manifest.exists() and bool(read(graph.root / manifest.parent))
        except DamagedError as error:
            whole = False
            if dry_run:
                _say(f"Damaged record: {error}. A real run will redo it.")
            else:
                set_damaged_aside(graph.root, manifest.parent, error)
    return whole


def prepare(graph: Graph) -> None:
    """Before Snakemake looks at any file."""
    if not graph.workflow.is_main_process:
        return
    dry_run = graph.workflow.output_settings.dryrun
    if "DVC_EXP_NAME" in os.environ and (shared := graph.params.file.shared):
        _say(
            f"Warning: aliases repeat what params.yaml has on lines {', '.join(map(str, shared))}. "
            "`dvc exp run -S` ignores a change there, or makes it in every copy. Write the "
            "copies out, or check the change with `dvc params diff`."
        )
    with exit_on_errors():
        if not dry_run:
            _take_lock()
            graph.all.save(graph.root)  # `start` saves another target's, once it is known
        stale = [x for x in (graph.summary_stamp, graph.report_stamp) if not derived.is_whole(x)]
        for stamp in (stamp for stamp in stale if stamp.exists()):
            _say(f"A file in {stamp.parents[1]} is missing or altered, and needs rebuilding.")
            if not dry_run:
                stamp.unlink()
        if _check_records(graph, dry_run) and not stale:
            _say(f"The report is up to date: {graph.root / graph.page}")


def _announce_unjudgeable(graph: Graph) -> None:
    from rrm.analysis.unjudgeable import unjudgeable  # late: a first look needs no statistics

    for notice in dict.fromkeys(unjudgeable(graph.goal.plan, load_claims(graph.root))):
        _say(notice)


def _tell_progress(root: Path, plan: Plan) -> None:
    wait = PROGRESS_SECONDS
    while True:
        time.sleep(wait)
        started = time.monotonic()
        with suppress(OSError):  # a job may move a file while it is being read
            if line := progress_line(survey(root, plan)):
                _say(line)
        wait = max(PROGRESS_SECONDS, 50 * (time.monotonic() - started))


def start(graph: Graph) -> None:
    goal, identities = graph.goal, Identities(graph.root)
    with exit_on_errors():
        # Where jobs run on this machine, refuse what can't fit before any job starts.
        for runs in goal.plan.conditions if graph.workflow.local_exec else ():
            if not all((run.directory / MANIFEST).exists() for run in runs):
                check_fits(runs[0].config, identities.program(runs[0].config)["least_bytes"])
        if goal.plan.verdicts and not goal.plan.comparison:
            _announce_unjudgeable(graph)
        if goal.target == "publish":
            whole = whole_scale(graph.params, goal.selection)
            write_index(graph.root, audited(graph.params, whole))
        if goal is not graph.all:
            goal.save(graph.root)
    dismiss_workers()
    threading.Thread(target=_tell_progress, args=(graph.root, goal.plan), daemon=True).start()


def _sync() -> None:
    if os.environ.get("RRM_SYNC") == "0":
        return
    # A process of its own, so that nothing MLflow does can fail the workflow.
    if subprocess.run([*CLI, "sync"], check=False).returncode:
        _say("MLflow was not updated. The results are whole; `rrm sync` tries again.")


def succeed(graph: Graph) -> None:
    # Snakemake fixes its jobs before it starts any, so each round is an invocation of its own.
    with exit_on_errors():
        more = more_to_train(graph.goal, graph.params)
    if more:
        if "snakemake" in Path(sys.argv[0]).parts[-2:]:
            _say(f"\nThese results call for {more:,} more runs. Starting the next round.")
            atexit.register(os.execv, sys.executable, sys.orig_argv)
            return
        _say(f"These results call for {more:,} more runs. Run the workflow again.")
    _sync()
    label, path = {
        "all": ("Report", derived.report_page(graph.all.plan)),
        "tune": ("Choices", choices_file(graph.scale)),
        "publish": ("Report", PUBLISHED_REPORT / "index.html"),
    }[graph.goal.target]
    if path.exists():
        _say(f"\n{label}: {graph.root / path}")


def fail(graph: Graph) -> None:
    _sync()
    plan = graph.goal.plan
    for run in plan.distinct_runs:
        if failure := Work.of(graph.root, run.hash).failure():
            _say(f"Failed: {run.directory}: {failure.splitlines()[0]}")
    for item in plan.computations:
        log = STATE / f"logs/compute/{item.directory.parent.name}-{item.hash}.log"
        if log.exists() and not (item.directory / COMPUTATION_MANIFEST).exists():
            cause = log.read_text(errors="replace").strip().rpartition("\n")[2]
            _say(f"Failed: {item.directory}: {cause}")
    if graph.goal.target == "all":  # Snakemake skips what follows a failed job
        with suppress(OSError):
            derived.remove_stamps(graph.report_stamp.parent)
        try:
            derived.write_report(graph.root, plan)
        except Exception as error:
            _say(f"No partial report could be written: {error!r}")
        else:
            _say(f"\nPartial report: {graph.root / derived.report_page(plan)}")
    _say(f"Logs are in {STATE / 'logs'}. The same command tries what is missing again.")
