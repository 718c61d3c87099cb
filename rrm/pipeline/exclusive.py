"""Makes sure that each run is trained once, whichever processes want it."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from filelock import Timeout

from rrm.pipeline.failures import describe
from rrm.records.run import MANIFEST
from rrm.records.work import Job
from rrm.training import runtime


def train_missing(jobs: list[Job], root: Path, device: str) -> None:
    """Train those of these seeds that no other process has trained, or is training."""
    with ExitStack() as locks:
        for lock in (job.work.lock() for job in jobs):
            try:
                locks.enter_context(lock.acquire(timeout=0))
            except Timeout:
                print("Another process is training this run. Waiting for it.", file=sys.stderr)
                locks.enter_context(lock.acquire())
        missing = [job for job in jobs if not (job.directory / MANIFEST).exists()]
        if not missing:
            return
        for job in missing:
            job.work.set_failure(None)
        try:
            chosen = runtime.prepare(device)
            from rrm.training.runner import train_seeds

            vmap = os.environ.get("RRM_VMAP", str(int(device == "gpu"))) == "1"
            for job in train_seeds(list(missing), root, chosen, vmap):
                missing.remove(job)
                job.work.clear()
        except Exception as error:
            for job in missing:
                job.work.set_failure(describe(error))
            raise
