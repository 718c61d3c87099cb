"""A population is the runs of one program, whatever their seeds, lengths and traced options.

They train in turn, or side by side in as few turns as the memory allows.
"""

import math
import time
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
from toolz import groupby, partition_all

from rrm.config.errors import say
from rrm.config.run import RunConfig
from rrm.core.types import Tree
from rrm.records.provenance import provenance
from rrm.records.work import Job
from rrm.training.capacity import check_fits, most_side_by_side, readable
from rrm.training.footprint import compiled_bytes
from rrm.training.lockstep import LaneStages, Lockstep, counters
from rrm.training.program import Program
from rrm.training.runner import Runner, drive
from rrm.training.trainer import Engine

MOST_LANES = 1024


class Population:
    def __init__(
        self,
        config: RunConfig,
        traced: Program | None,
        root: Path,
        device: jax.Device,
        started: float,
    ) -> None:
        """`started` is the `time.perf_counter()` from which getting ready counts."""
        self.root, self.device, self.started = root, device, started
        self.gpu = (device.memory_stats() or {}).get("bytes_limit")
        with jax.default_device(device):
            self.program = traced or Program(config)
            check_fits(config, self.program.least_bytes, self.gpu)
        self._lanes: dict[int, LaneStages] = {}

    @cached_property
    def _provenance(self) -> dict[str, Any]:
        return provenance(self.root, self.device.device_kind)

    @cached_property
    def _counters(self) -> Tree:
        return counters(self.program)

    def _stages(self, width: int) -> Program | LaneStages:
        if width == 1:
            return self.program
        if width not in self._lanes:
            self._lanes[width] = LaneStages.of(self.program, width, self._counters)
        return self._lanes[width]

    def _bytes(self, width: int) -> int:
        """Compile for this many lanes, and return the memory that they take."""
        stages = self._stages(width)
        return max(compiled_bytes(stage.compiled) for stage in (stages.init, stages.chunk))

    def _width(self, runs: int) -> int:
        """Make the turns as equal as can be. Only compiling shows what a lane really takes."""
        lane_bytes, most = self.program.least_bytes, MOST_LANES
        while True:
            most = min(most, most_side_by_side(self.program.state_bytes, lane_bytes, self.gpu))
            width = math.ceil(runs / math.ceil(runs / most))
            if width == 1:
                return 1
            lane_bytes = max(lane_bytes, self._bytes(width) // width)
            if width <= most_side_by_side(self.program.state_bytes, lane_bytes, self.gpu):
                return width

    def turns(self, jobs: list[Job], vmap: bool) -> list[list[Job]]:
        if not vmap:
            return [[job] for job in jobs]
        with jax.default_device(self.device):
            return [
                list(turn)
                for alike in groupby(lambda job: job.config.steps, jobs).values()
                for turn in partition_all(self._width(len(alike)), alike)
            ]

    def train(self, jobs: list[Job]) -> None:
        """Take one turn's runs to their records."""
        config = jobs[0].config
        which = f"{len(jobs)} runs" if len(jobs) > 1 else f"seed {config.seed}"
        compiling = "" if "_provenance" in vars(self) else " Compiling."
        say(
            f"{config.method} on {config.task}, {which}: {config.steps:,} steps. A run's state, "
            f"with any replay, takes {readable(self.program.state_bytes)}.{compiling}"
        )
        with jax.default_device(self.device):
            runners = [Runner(job, self.program.for_run(job.config)) for job in jobs]
            # Checkpoints from different moments can't share a loop.
            for together in groupby(lambda x: x.trainer.progress.iteration, runners).values():
                self._train_together(together)

    def _engine(self, runners: list[Runner]) -> Engine:
        trainers = [runner.trainer for runner in runners]
        stages = self._stages(len(trainers))
        check_fits(trainers[0].config, self._bytes(len(trainers)), self.gpu, len(trainers))
        if isinstance(stages, LaneStages):
            return Lockstep(trainers, stages)
        if not trainers[0].progress.iteration:
            trainers[0].start()
        return trainers[0]

    def _train_together(self, runners: list[Runner]) -> None:
        engine = self._engine(runners)
        getting_ready = time.perf_counter() - self.started
        for runner in runners:
            runner.notes.compile_seconds += getting_ready / len(runners)
            runner.notes.vmap |= len(runners) > 1
        drive(runners, engine)
        engine.hand_back()
        for runner in runners:
            runner.write_record(self._provenance)
            del runner.trainer.state  # this frees its replay for the next turn
        self.started = time.perf_counter()
