"""Trains runs of one program side by side, for the GPU's checks and timings. It stores nothing."""

import math
import tempfile
import time
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks.cells import iterations_to_learn
from rrm.config.run import RunConfig
from rrm.training import storage
from rrm.training.lockstep import LaneStages, Lockstep, counters
from rrm.training.program import Program
from rrm.training.stage import Stage
from rrm.training.trainer import Engine, Trainer

SECONDS = 1.0  # of each timing


class Bench:
    """This is one config's program on one device, at several widths."""

    def __init__(self, config: RunConfig, device: Any, widths: list[int]) -> None:
        self.config, self.placed = config, partial(jax.default_device, device)
        with self.placed():
            self.program = Program(config)
            shared = counters(self.program) if max(widths) > 1 else None
            self.lanes = {x: LaneStages.of(self.program, x, shared) for x in widths if x > 1}
            owners: list[Program | LaneStages] = [self.program, *self.lanes.values()]
            self.stages = [stage for owner in owners for stage in (owner.init, owner.chunk)]
            for stage in self.stages:
                _ = stage.traced  # tracing holds Python's lock, and compiling doesn't

    def _compile(self, stage: Stage) -> None:
        with self.placed():
            _ = stage.compiled

    def compile_in(self, pool: Executor) -> list[Any]:
        return [pool.submit(self._compile, stage) for stage in self.stages]

    def _engine(self, width: int, saved: Path | None = None) -> Engine:
        trainers = [Trainer(self.config.seeded(seed), self.program) for seed in range(width)]
        if saved:
            for seed, trainer in enumerate(trainers):
                storage.load_checkpoint(saved / f"{seed}.npz", trainer, "")
        elif width == 1:
            trainers[0].start()
        return Lockstep(trainers, self.lanes[width]) if width > 1 else trainers[0]

    def weights(self, width: int, iterations: int, resumed: bool = False) -> np.ndarray:
        """Return the first lane's. If `resumed`, the last iteration starts from checkpoints."""
        with self.placed(), tempfile.TemporaryDirectory() as folder:
            engine = self._engine(width)
            for done in range(iterations):
                if resumed and done == iterations - 1:
                    engine.hand_back()
                    for seed, trainer in enumerate(engine.trainers):
                        storage.save_checkpoint(Path(folder, f"{seed}.npz"), trainer, {"hash": ""})
                    engine = self._engine(width, Path(folder))
                engine.advance(1)
            engine.hand_back()
            found = self.program.weights(engine.trainers[0].state)["agent"]
        floats = (x for x in map(np.asarray, jax.tree.leaves(found)) if x.dtype.kind == "f")
        return np.concatenate([x.ravel() for x in floats])

    def repeats(self, width: int) -> bool:
        """Return whether a seed gives the same bits twice, and after a resume."""
        iterations = iterations_to_learn(self.config) + 1
        first, *others = (self.weights(width, iterations, x) for x in (False, False, True))
        return all(np.array_equal(first, other) for other in others)

    def steps_a_second(self, width: int) -> float:
        """Count over all lanes, once updates have begun."""

        def seconds(iterations: int) -> float:
            started = time.perf_counter()
            engine.advance(iterations)
            jax.block_until_ready(engine.state)
            return time.perf_counter() - started

        with self.placed():
            engine = self._engine(width)
            lead = engine.trainers[0]
            seconds(iterations_to_learn(self.config))
            iterations, before = math.ceil(SECONDS / seconds(1)), lead.steps
            spent = seconds(iterations)
        return width * (lead.steps - before) / spent
