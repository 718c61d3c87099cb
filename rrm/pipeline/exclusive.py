"""Makes sure that each run is trained once, whichever processes want it."""

import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import Timeout

from rrm.pipeline.failures import describe
from rrm.records import files
from rrm.records.run import CURVE, MANIFEST, WEIGHTS, read_run
from rrm.records.work import INVOCATION, Job
from rrm.training import runtime


def _finished_meanwhile(job: Job, root: Path) -> bool:
    """A trainer that outlived a killed Snakemake may finish after the next one has planned.

    That Snakemake then deletes the manifest before it starts this job, so put it back.
    """
    receipt = job.work.receipt
    with suppress(OSError, files.DamagedError):
        if receipt.stat().st_mtime >= (root / INVOCATION).stat().st_mtime:
            files.read_manifest(receipt, job.directory)
            files.write_bytes(job.directory / MANIFEST, receipt.read_bytes())
            return True
    return False


def unstage_run(job: Job) -> None:
    """Move a staged run into its directory, the manifest last."""
    read_run(job.work.staged)
    job.directory.mkdir(parents=True, exist_ok=True)
    for name in (CURVE, WEIGHTS, MANIFEST):
        # A copy and a rename, since the two folders may be on different disks.
        files.write_bytes(job.directory / name, (job.work.staged / name).read_bytes())
    shutil.rmtree(job.work.staged)


def _is_done(job: Job, root: Path) -> bool:
    if (job.work.staged / MANIFEST).exists():
        try:
            read_run(job.work.staged)
        except files.DamagedError as error:
            print(f"Damaged record: {error}. It will be redone.", file=sys.stderr)
            shutil.rmtree(job.work.staged)
        else:
            if job.directory != job.work.staged:
                unstage_run(job)
    return (job.directory / MANIFEST).exists() or _finished_meanwhile(job, root)


def train_missing(jobs: list[Job], root: Path, device: str) -> None:
    """Train those of these seeds that no other process has trained, or is training."""
    with ExitStack() as locks:
        for lock in (job.work.lock() for job in jobs):
            try:
                locks.enter_context(lock.acquire(timeout=0))
            except Timeout:
                print("Another process is training this run. Waiting for it.", file=sys.stderr)
                locks.enter_context(lock.acquire())
        missing = [job for job in jobs if not _is_done(job, root)]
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
                with suppress(OSError):
                    files.write_bytes(job.work.receipt, (job.directory / MANIFEST).read_bytes())
        except Exception as error:
            for job in missing:
                job.work.set_failure(describe(error))
            raise
