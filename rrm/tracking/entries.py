"""An entry is a run as MLflow should show it: a study's, finished or not, or a published one."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rrm.analysis.placements import Placement, placements
from rrm.analysis.published import Published
from rrm.records.plan import RUNS
from rrm.records.published import nearest
from rrm.records.run import FIRST_REWARD, SCORES, Curve, Run, read_run, run_directories
from rrm.records.work import Work

RECORD, PUBLISHED = "record", "published"  # the versions of finished runs
PUBLISHED_CURVES = (*SCORES, "episode_length", "coverage", "episode_coverage", "bonus", "entropy")
Alone = Callable[[Path], AbstractContextManager[None]]  # keeps one run's error from the others


@dataclass(frozen=True)
class Entry:
    directory: Path
    record: dict[str, Any]
    curve: Curve
    status: str
    version: str
    placement: Placement | None = None

    @property
    def finished(self) -> bool:
        return self.version in (RECORD, PUBLISHED)

    def values(self) -> Iterator[tuple[str, float | None, int]]:
        """Yield the name, value and step of each point."""
        for row in self.curve:
            yield from ((name, x, int(row["step"])) for name, x in row.items() if name != "step")
        if self.finished:
            record = self.record
            # At step 0, the UI draws these as bars instead of as curves of one point.
            yield from ((f"final_{name}", record["final"].get(name), 0) for name in SCORES)
            yield from ((name, record[name], 0) for name in ("compile_seconds", "train_seconds"))
            yield FIRST_REWARD, record["final"].get(FIRST_REWARD), 0


def _status(run: Run) -> str:
    return "FAILED" if run.diverged else "FINISHED"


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
                run = read_run(directory)
                yield Entry(directory, run.record, run.curve(), _status(run), RECORD)
    for work in Work.all(Path()):
        progress = work.directory.name not in finished and work.progress()
        if not progress:
            continue
        with alone(work.directory):
            status = _status_of_work(work)
            version = f"{status}:{len(progress['curve'])}"
            if not is_current(progress["hash"], version):
                yield Entry(work.directory, progress, progress["curve"], status, version)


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
                yield Entry(run.directory, run.record, curve, _status(run), PUBLISHED, placement)
