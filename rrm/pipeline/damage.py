"""Finds damaged records, and moves them out of the way so that they are made again."""

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from rrm.config.plan import Plan
from rrm.records.files import DamagedError
from rrm.records.run import MANIFEST, read_run
from rrm.records.study import STUDY_MANIFEST, read_study
from rrm.records.work import STATE


def find_damaged(root: Path, plan: Plan) -> Iterator[tuple[Path, DamagedError]]:
    for planned, manifest, read in (
        (plan.distinct_runs, MANIFEST, read_run),
        (plan.computations, STUDY_MANIFEST, read_study),
    ):
        for directory in (root / item.directory for item in planned):
            try:
                if (directory / manifest).exists():
                    read(directory)
            except DamagedError as error:
                yield directory, error


def set_aside(root: Path, directory: Path, error: DamagedError) -> None:
    kept = root / STATE / "damaged" / f"{directory.name}-{time.time_ns()}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(directory, kept)
    print(f"Damaged record: {error}. It is now in {kept}, and will be redone.", file=sys.stderr)
