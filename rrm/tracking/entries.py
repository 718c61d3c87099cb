"""An entry is what MLflow should show as one of its runs. These are those of single seeds."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rrm.analysis.placements import Placement, placements
from rrm.analysis.published import Published
from rrm.config.run import RunConfig
from rrm.records.hashing import digest
from rrm.records.plan import RUNS
from rrm.records.published import nearest
from rrm.records.run import (
    CURVE,
    FIRST_REWARD,
    MANIFEST,
    SCORES,
    WEIGHTS,
    Curve,
    Run,
    read_run,
    run_directories,
)
from rrm.records.work import Work

RECORD, PUBLISHED = "record", "published"  # the versions of finished runs
PLACED_TAG = "rrm.placed"
PUBLISHED_CURVES = (*SCORES, "episode_length", "coverage", "episode_coverage", "bonus", "entropy")
Alone = Callable[[Path], AbstractContextManager[None]]  # keeps one run's error from the others
Point = tuple[str, float | None, int]  # a metric's name, its value and the step


@dataclass(frozen=True)
class Entry:
    key: str  # a run's hash
    directory: Path
    name: str
    params: dict[str, Any]
    tags: dict[str, Any]
    values: list[Point]
    status: str
    version: str
    started: float
    finished: float | None = None
    files: list[Path] = field(default_factory=list)


def placed(placement: Placement) -> tuple[dict[str, str], list[Point]]:
    tags = placement.labels | {PLACED_TAG: digest([placement.labels, placement.measures])}
    return tags, [(name, value, 0) for name, value in placement.measures.items()]


def _so_far(
    directory: Path, record: dict[str, Any], curve: Curve, status: str, version: str
) -> Entry:
    config = RunConfig.model_validate(record["config"])
    return Entry(
        key=record["hash"],
        directory=directory,
        name=f"{config.place}/{config.method}/{config.seed}-{record['hash'][:6]}",
        params=config.flat(),
        tags={"task": config.task, "rung": config.rung, "method": config.method},
        values=[(k, x, int(row["step"])) for row in curve for k, x in row.items() if k != "step"],
        status=status,
        version=version,
        started=record["started"],
    )


def _finished(run: Run, curve: Curve, version: str) -> Entry:
    record, status = run.record, "FAILED" if run.diverged else "FINISHED"
    entry = _so_far(run.directory, record, curve, status, version)
    facts = {f"final_{name}": record["final"].get(name) for name in SCORES}
    facts |= {name: record[name] for name in ("compile_seconds", "train_seconds")}
    facts[FIRST_REWARD] = record["final"].get(FIRST_REWARD)
    origin = {
        "rrm.directory": run.directory,
        "mlflow.source.git.commit": record["provenance"]["commit"],
    }
    # At step 0, the UI draws these as bars instead of as curves of one point.
    values = [*entry.values, *((name, x, 0) for name, x in facts.items())]
    return replace(entry, tags=entry.tags | origin, values=values, finished=record["finished"])


def _status_of_work(work: Work) -> str:
    if work.running():
        return "RUNNING"
    return "FAILED" if work.failure() else "KILLED"


def of_study(is_current: Callable[[str, str], bool], alone: Alone) -> Iterator[Entry]:
    finished = set()
    for directory in run_directories(RUNS):
        run_hash = directory.name.partition("-")[2]
        finished.add(run_hash)
        with alone(directory):
            if not is_current(run_hash, RECORD):
                run, files = (
                    read_run(directory),
                    [directory / x for x in (MANIFEST, CURVE, WEIGHTS)],
                )
                yield replace(_finished(run, run.curve(), RECORD), files=files)
    for work in Work.all(Path()):
        progress = work.directory.name not in finished and work.progress()
        if not progress:
            continue
        with alone(work.directory):
            status = _status_of_work(work)
            version = f"{status}:{len(progress['curve'])}"
            if not is_current(progress["hash"], version):
                yield _so_far(work.directory, progress, progress["curve"], status, version)


def of_published(is_current: Callable[[str, str], bool], alone: Alone) -> Iterator[Entry]:
    """Yield Figure 4's runs first, so that they are soonest there to see."""
    source = Published(Path.cwd(), nearest(Path.cwd()))
    if all(is_current(run_hash, PUBLISHED) for run_hash in source.runs):
        return
    shown = ("step", *PUBLISHED_CURVES)
    for placement in placements(source):
        run = placement.run
        with alone(run.directory):
            if not is_current(run.hash, PUBLISHED):
                curve = [{key: x for key, x in row.items() if key in shown} for row in run.curve()]
                entry, (tags, measures) = _finished(run, curve, PUBLISHED), placed(placement)
                yield replace(entry, tags=entry.tags | tags, values=entry.values + measures)
