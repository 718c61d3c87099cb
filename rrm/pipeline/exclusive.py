"""Makes sure that each run is trained once, whichever processes want it."""

import os
import resource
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


@contextmanager
def _locking(jobs: list[Job]) -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < 2 * len(jobs):  # each lock is an open file
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(2 * len(jobs), hard), hard))
    with ExitStack() as locks:
        # Every process takes them in one order, so no two wait for each other.
        for lock in (job.work.lock() for job in sorted(jobs, key=lambda job: job.hash)):
            try:
                locks.enter_context(lock.acquire(timeout=0))
            except Timeout:
                say("Another process is training this run. Waiting for it.")
                locks.enter_context(lock.acquire())
        yield


def train_missing(
    jobs: list[Job], traced: "Program | None", root: Path, device: str, started: float
) -> None:
    """Train those of one program's runs that no other process has trained, or is training.

    `traced` is the program that was fingerprinted. A GPU's is traced from the same loaded code.
    `started` is the `time.perf_counter()` at which this process began to get ready.
    """
    jobs = _unfinished(jobs)
    if not jobs:
        return
    for job in jobs:
        job.work.set_failure(None)
    with noting_failure(jobs):
        chosen = runtime.prepare(device)
        from rrm.training.population import Population  # late: `prepare` comes before JAX

        program = traced if device == "cpu" else None
        population = Population(jobs[0].config, program, root, chosen, started)
        vmap = os.environ.get("RRM_VMAP", str(int(device == "gpu"))) == "1"
        for turn in population.turns(jobs, vmap):
            with _locking(turn):
                missing = _unfinished(turn)
                if missing:
                    population.train(missing)
