"""Takes a run from its config, or its checkpoint, to a finished record."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import jax
from rich.console import Console
from rich.progress import Progress as ProgressBar

from rrm.config.capacity import check_fits, host_memory, readable
from rrm.config.run import RunConfig
from rrm.records import files
from rrm.records.provenance import provenance
from rrm.records.run import write_run
from rrm.records.work import Work
from rrm.training import storage
from rrm.training.evaluation import evaluate
from rrm.training.trainer import Trainer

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


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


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
    def __init__(self, config: RunConfig, run_hash: str, work: Work, device: jax.Device) -> None:
        self.work, self.device = work, device
        self.notes = Notes(run_hash)
        started = time.perf_counter()
        self.trainer = Trainer(config)
        shapes = jax.tree.leaves(self.trainer.traced_init.out_info)
        self.state_bytes = sum(leaf.size * leaf.dtype.itemsize for leaf in shapes)
        limit = (device.memory_stats() or {}).get("bytes_limit") or host_memory()
        check_fits(config, self.state_bytes, limit)
        say(
            f"{config.method} on {config.task}, seed {config.seed}: {config.steps:,} steps. "
            f"Its state, with any replay, takes {readable(self.state_bytes)}. Compiling."
        )
        self.trainer.compile()
        self._resume()
        self.notes.compile_seconds += time.perf_counter() - started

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

    def _checkpoint(self) -> None:
        try:
            storage.save_checkpoint(self.work.checkpoint, self.trainer, asdict(self.notes))
        except OSError as error:
            say(f"Can't write {self.work.checkpoint}: {error.strerror}. Any earlier one stands.")

    def _report(self) -> None:
        trainer = self.trainer
        live = {"config": trainer.config.model_dump(), "steps": trainer.steps}
        self.work.report(asdict(self.notes) | live | {"curve": trainer.curve()})

    def train(self) -> None:
        trainer, most = self.trainer, 1
        interval = float(os.environ.get("RRM_CHECKPOINT_SECONDS", 60))
        next_checkpoint, next_report = time.monotonic() + interval, 0.0
        with _deferred_signals() as signals, ProgressBar(console=Console(stderr=True)) as bar:
            line = bar.add_task("training", total=trainer.iterations)
            while not trainer.finished and not signals:
                started, done = time.monotonic(), trainer.progress.iteration
                trainer.advance(most)
                now = time.monotonic()
                self.notes.train_seconds += now - started
                rate = (trainer.progress.iteration - done) / max(now - started, 1e-6)
                most = max(1, int(rate * CHUNK_SECONDS))
                bar.update(line, completed=trainer.progress.iteration)
                if now >= next_report:
                    self._report()
                    next_report = now + REPORT_SECONDS
                if now >= next_checkpoint:
                    self._checkpoint()
                    # A large replay is saved less often, so that saving stays a small share.
                    next_checkpoint = now + max(interval, 20 * (time.monotonic() - now))
            if signals:
                self._checkpoint()
        if signals:
            say(f"Stopped at step {trainer.steps:,}. The same command continues from here.")
            raise KeyboardInterrupt if signals[0] == signal.SIGINT else SystemExit(128 + signals[0])

    def publish(self, directory: Path, root: Path) -> None:
        trainer, config = self.trainer, self.trainer.config
        weights = trainer.experiment.weights(trainer.state)
        diverged = trainer.progress.diverged
        if diverged:
            say(f"Diverged: a weight or a loss was no longer finite by step {trainer.steps:,}.")
        record = asdict(self.notes) | {
            "status": "diverged" if diverged else "finished",
            "config": config.model_dump(),
            "steps": trainer.steps,
            "final": trainer.final(),
            "evaluation": []
            if diverged
            else evaluate(config, trainer.parts.agent, weights["agent"]),
            "state_bytes": self.state_bytes,
            "finished": time.time(),
            "provenance": provenance(root, self.device.device_kind),
        }
        try:
            write_run(directory, record, trainer.curve(), storage.to_arrays(weights))
        except OSError:
            self._checkpoint()  # it may be on another disk
            raise


def train_run(
    config: RunConfig, run_hash: str, directory: Path, work: Work, root: Path, device: jax.Device
) -> None:
    with jax.default_device(device):
        runner = Runner(config, run_hash, work, device)
        runner.train()
        runner.publish(directory, root)
