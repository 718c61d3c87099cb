"""Says how far a plan has come, and how long the rest should take."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

from toolz import groupby

from rrm.pipeline import cost
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.files import DamagedError
from rrm.records.plan import Plan, PlannedRun
from rrm.records.rounds import latest_plan
from rrm.records.run import MANIFEST, read_run
from rrm.records.work import Work

if TYPE_CHECKING:
    from rrm.analysis.results import Results

STATES = ("done", "diverged", "running", "failed", "to do")
Estimate = Callable[[PlannedRun], float]


@dataclass(frozen=True)
class RunStatus:
    run: PlannedRun
    state: str
    steps: int = 0
    train_seconds: float = 0.0
    compile_seconds: float = 0.0
    note: str = ""

    @property
    def is_finished(self) -> bool:
        return self.state in ("done", "diverged")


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
    return [status_of(root, run) for run in plan.distinct_runs]


def _circles(run: PlannedRun) -> list[object]:
    """Return ever wider sets of runs that it belongs to."""
    agent = run.config.agent["name"]
    return [run.program, (run.config.task, agent), agent, None]


def _of_most_similar(measured: list[tuple[PlannedRun, float]], default: float) -> Estimate:
    by_circle = groupby(0, ((circle, x) for run, x in measured for circle in _circles(run)))
    means = {circle: mean(x for _, x in found) for circle, found in by_circle.items()}
    return lambda run: next((means[x] for x in _circles(run) if x in means), default)


def seconds_left(root: Path, plan: Plan, statuses: list[RunStatus]) -> float | None:
    """Correct the published runs' paces by those of the most similar runs so far.

    Return None while no run has a pace, if the published runs are of another size or device.
    """
    timed = [status for status in statuses if status.steps]
    left = [status for status in statuses if not status.is_finished]
    priced = not plan.workers.gpus and all(cost.has_published_size(x.run.config) for x in left)
    # A run's first moments are no guide to its pace.
    steady = (x for x in timed if x.is_finished or x.train_seconds >= 1)
    paces = [(x.run, x.train_seconds / x.steps / cost.pace(x.run.config)) for x in steady]
    if not (paces or priced):
        return None
    slowness = _of_most_similar(paces, 1.0)
    begun = groupby(lambda status: status.run.program, timed)
    start_ups = [(own[0].run, max(x.compile_seconds for x in own)) for own in begun.values()]
    start_up = _of_most_similar(start_ups, cost.START_UP_SECONDS)

    seconds = 0.0
    for program, own in groupby(lambda status: status.run.program, left).items():
        run = own[0].run
        steps = sum(max(status.run.config.steps - status.steps, 0) for status in own)
        work = steps * cost.pace(run.config) * slowness(run)
        work += 0 if program in begun else start_up(run)
        seconds += work / min(plan.workers.of(run), len(left))
    manifests = (root / item.directory / COMPUTATION_MANIFEST for item in plan.computations)
    computing = cost.COMPUTATION_SECONDS * sum(not manifest.exists() for manifest in manifests)
    return seconds + computing / plan.workers.cores + cost.CLOSING_SECONDS


def progress_line(root: Path, plan: Plan) -> str | None:
    """Return None when there is nothing left to train."""
    statuses = survey(root, plan)
    done = sum(status.is_finished for status in statuses)
    if done == len(statuses):
        return None
    left = seconds_left(root, plan, statuses)
    wait = "known once a run has begun" if left is None else f"about {cost.in_words(left)}"
    return f"{done:,} of {len(statuses):,} runs are finished. Time left: {wait}."
