"""An unfinished run has a lock, live progress, a checkpoint and perhaps a last failure."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from rrm.config.run import RunConfig
from rrm.records import files
from rrm.records.plan import Identity

STATE = Path(".rrm")  # outside results/, where stray files would block `dvc checkout`
WORK = STATE / "work"


def set_aside(root: Path, directory: Path, why: str) -> Path:
    """Results are moved out of the way, and never deleted unasked."""
    kept = root / STATE / why / f"{directory.name}-{time.time_ns()}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(directory, kept))


def set_damaged_aside(root: Path, directory: Path, error: Exception) -> None:
    kept = set_aside(root, directory, "damaged")
    print(f"Damaged record: {error}. It is now in {kept}, and will be redone.", file=sys.stderr)


@dataclass(frozen=True)
class Work:
    directory: Path

    @classmethod
    def of(cls, root: Path, run_hash: str) -> "Work":
        return cls(root / WORK / run_hash)

    @classmethod
    def all(cls, root: Path) -> Iterator["Work"]:
        return (cls(path) for path in sorted((root / WORK).glob("*")) if path.is_dir())

    @property
    def checkpoint(self) -> Path:
        return self.directory / "checkpoint.npz"

    @property
    def _progress(self) -> Path:
        return self.directory / "progress.json"

    @property
    def _failure(self) -> Path:
        return self.directory / "failure.txt"

    def lock(self) -> BaseFileLock:
        self.directory.mkdir(parents=True, exist_ok=True)
        return FileLock(self.directory / "lock")

    def running(self) -> bool:
        if not self.directory.exists():
            return False
        try:
            with self.lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def progress(self) -> dict[str, Any] | None:
        try:
            return json.loads(self._progress.read_bytes())
        except (OSError, ValueError):
            return None

    def report(self, progress: dict[str, Any]) -> None:
        with suppress(OSError):  # only `rrm status` and `rrm ui` would miss it
            files.write_json(self._progress, {"format": files.FORMAT} | progress)

    def failure(self) -> str | None:
        return self._failure.read_text(errors="replace") if self._failure.exists() else None

    def set_failure(self, reason: str | None) -> None:
        with suppress(OSError):
            if reason is None:
                self._failure.unlink()
            else:
                files.write_bytes(self._failure, reason.encode())

    def clear(self) -> None:
        for path in (self.checkpoint, self._progress, self._failure):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Job:
    """This is a run to train, with the folders that its files go to."""

    config: RunConfig
    identity: Identity
    directory: Path
    work: Work

    @property
    def hash(self) -> str:
        return self.identity.run_hash(self.config.steps, self.config.seed)
