"""Advances runs to their end, and keeps their checkpoints, live progress and records."""

import itertools
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from rrm.config.errors import say
from rrm.records import files
from rrm.records.run import write_run
from rrm.records.work import Job
from rrm.training import storage
from rrm.training.bar import progress_bar
from rrm.training.program import Program
from rrm.training.trainer import Engine, Trainer

CHUNK_SECONDS = 1.0  # the longest that a signal waits
REPORT_SECONDS = 2.0


@dataclass
class Notes:
    """What a record says about a run's making. It adds up over interruptions."""

    hash: str
    started: float = field(default_factory=time.time)
    compile_seconds: float = 0.0
    train_seconds: float = 0.0
    resumed: int = 0
    vmap: bool = False


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and a scheduler's SIGTERM, so that the run can checkpoint first."""
    received: list[int] = []
    wanted = (signal.SIGINT, signal.SIGTERM)
    numbers = wanted if threading.current_thread() is threading.main_thread() else ()
    before = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Runner:
    """Keeps one run's files. Unless it resumes, its trainer has no state yet."""

    def __init__(self, job: Job, program: Program) -> None:
        self.job, self.work = job, job.work
        self.notes = Notes(job.hash)
        self.trainer = Trainer(job.config, program)
        self._resume()

    def _resume(self) -> None:
        path = self.work.checkpoint
        if not path.exists():
            return
        try:
            self.notes = Notes(**storage.load_checkpoint(path, self.trainer, self.notes.hash))
        except files.DamagedError as error:
            say(f"Damaged checkpoint: {error}. Training this run from its start.")
            path.unlink()
            return
        self.notes.resumed += 1
        say(f"Resuming at step {self.trainer.steps:,}.")

    def checkpoint(self) -> None:
        try:
            storage.save_checkpoint(self.work.checkpoint, self.trainer, asdict(self.notes))
        except OSError as error:
            say(f"Can't write {self.work.checkpoint}: {error.strerror}. Any earlier one stands.")

    def report(self) -> None:
        trainer = self.trainer
        live = {"config": trainer.config.model_dump(), "steps": trainer.steps}
        self.work.report(asdict(self.notes) | live | {"curve": trainer.curve()})

    def write_record(self, provenance: dict[str, Any]) -> None:
        trainer = self.trainer
        if trainer.progress.diverged:
            say(f"Diverged: a weight or a loss was no longer finite by step {trainer.steps:,}.")
        fields, curve, weights = storage.outcome(trainer)
        about = {
            "fingerprint": self.job.identity.fingerprint,
            "task_digest": self.job.identity.task_digest,
            "episodes_counted_at": "start",
            "config": trainer.config.model_dump(),
            "state_bytes": trainer.program.state_bytes,
            "finished": time.time(),
            "provenance": provenance,
        }
        try:
            write_run(self.job.directory, asdict(self.notes) | fields | about, curve, weights)
        except OSError:
            self.checkpoint()  # it may be on another disk
            raise
        self.work.clear()


def drive(runners: list[Runner], engine: Engine) -> None:
    """Advance to the end in chunks of about a second, reporting and checkpointing between."""

    def checkpoint() -> None:
        engine.hand_back()
        for runner in runners:
            runner.checkpoint()
            runner.report()

    def iteration() -> int:
        return max(runner.trainer.progress.iteration for runner in runners)

    interval, most = float(os.environ.get("RRM_CHECKPOINT_SECONDS", 60)), 1
    next_checkpoint, next_report = time.monotonic() + interval, 0.0
    reporters = itertools.cycle(runners)  # they take turns, so that more runs cost no more
    with _deferred_signals() as signals, progress_bar() as bar:
        line = bar.add_task("training", total=runners[0].trainer.iterations)
        while not signals and not all(trainer.finished for trainer in engine.trainers):
            started, done = time.monotonic(), iteration()
            engine.advance(most)
            now, reached = time.monotonic(), iteration()
            most = max(1, int(CHUNK_SECONDS * (reached - done) / max(now - started, 1e-6)))
            bar.update(line, completed=reached)
            for runner in runners:
                runner.notes.train_seconds += (now - started) / len(runners)
            if now >= next_report:
                next(reporters).report()
                next_report = now + REPORT_SECONDS
            if now >= next_checkpoint:
                checkpoint()
                # A large replay is saved less often, so that saving stays a small share.
                next_checkpoint = now + max(interval, 20 * (time.monotonic() - now))
        if signals:
            checkpoint()
    if signals:
        say(f"Stopped at step {runners[0].trainer.steps:,}. The same command continues from here.")
        raise KeyboardInterrupt if signals[0] == signal.SIGINT else SystemExit(128 + signals[0])
