"""Makes sure that each run is trained once, whichever processes want it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from rrm.config.errors import say
from rrm.pipeline.failures import describe
from rrm.records.run import MANIFEST
from rrm.records.work import Job
from rrm.training import runtime

if TYPE_CHECKING:
    from rrm.training.program import Program


def _unfinished(jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if not (job.directory / MANIFEST).exists()]


@contextmanager
def noting_failure(jobs: list[Job]) -> Iterator[None]:
    """Leave the cause of any error where `rrm status` and the report find it."""
    try:
        yield
    except Exception as error:
        for job in _unfinished(jobs):
            job.work.set_failure(describe(error))
        raise


def train_missing(jobs: list[Job], traced: "Program | None", root: Path, device: str) -> None:
    """Train those of these seeds that no other process has trained, or is training.

    `traced` is the program that was fingerprinted. A GPU's is traced from the same loaded code.
    """
    with ExitStack() as locks:
        for lock in (job.work.lock() for job in jobs):
            try:
                locks.enter_context(lock.acquire(timeout=0))
            except Timeout:
                say("Another process is training this run. Waiting for it.")
                locks.enter_context(lock.acquire())
        missing = _unfinished(jobs)
        if not missing:
            return
        for job in missing:
            job.work.set_failure(None)
        with noting_failure(missing):
            chosen = runtime.prepare(device)
            from rrm.training.runner import train_seeds  # late: `prepare` comes before JAX

            vmap = os.environ.get("RRM_VMAP", str(int(device == "gpu"))) == "1"
            for job in train_seeds(
                traced if device == "cpu" else None, missing, root, chosen, vmap
            ):
                job.work.clear()
