"""Drives a run's program in chunks, and turns what it counted into a curve."""

from typing import Any

import jax
import numpy as np

from rrm.config.run import RunConfig
from rrm.core.types import Tree
from rrm.records.run import Curve
from rrm.training.experiment import Experiment
from rrm.training.parts import Parts
from rrm.training.program import Program
from rrm.training.progress import Flush, Progress, flushes
from rrm.training.stage import Stage
from rrm.training.state import RunState
from rrm.training.sums import means

CURVE_POINTS = 100


class Engine:
    """Advances one state, which holds the runs of `trainers`, all at the same iteration."""

    state: RunState
    chunk: Stage

    @property
    def trainers(self) -> list["Trainer"]:
        raise NotImplementedError

    @property
    def traced_values(self) -> Tree:
        raise NotImplementedError

    def in_lanes(self, tree: Tree) -> Tree:
        """Give arrays of the state a first axis with an entry for each of `trainers`."""
        return jax.tree.map(lambda x: np.asarray(x)[None], tree)

    def hand_back(self) -> None:
        """Bring each trainer's `state` up to date."""

    def advance(self, most: int) -> None:
        """Run at most `most` iterations. How a run is cut into chunks never changes its result.

        A run that diverges stops counting. Its lane runs on, and touches no other.
        """
        live = {lane: trainer for lane, trainer in enumerate(self.trainers) if not trainer.finished}
        lead = next(iter(live.values()))
        due = lead.until_flush()
        counts = np.array([min(most, due), lead.iterations], np.int32)
        self.state, visited, finite = self.chunk.compiled(self.traced_values, self.state, *counts)
        for trainer in live.values():
            trainer.progress.iteration += min(most, due)
        if most >= due:
            results = jax.device_get((self.state.sums, visited, finite))
            sums, visited, finite = self.in_lanes(results)
            flushed = flushes(sums)
            for lane, trainer in live.items():
                counted = {name: int(count[lane]) for name, count in visited.items()}
                trainer.flush(flushed[lane], counted, finite[lane])
            self.state = self.state.replace(sums=jax.tree.map(np.zeros_like, results[0]))


class Trainer(Engine):
    """This is one run. A `program` that is given has the run's traced options."""

    def __init__(self, config: RunConfig, program: Program | None = None) -> None:
        self.config = config
        self.program = program or Program(config)
        self.chunk, self.steps_per_iteration = self.program.chunk, self.program.steps_per_iteration
        self.iterations = -(-config.steps // self.steps_per_iteration)
        points = min(CURVE_POINTS, self.iterations)
        self.marks = [self.iterations * point // points for point in range(1, points + 1)]
        self.progress = Progress()

    @property
    def trainers(self) -> list["Trainer"]:
        return [self]

    @property
    def traced_values(self) -> Tree:
        return self.program.traced_values

    @property
    def parts(self) -> Parts:
        return self.program.parts

    @property
    def experiment(self) -> Experiment:
        return self.program.experiment

    def start(self) -> None:
        self.state = self.program.init.compiled(
            self.program.traced_values, np.uint32(self.config.seed)
        )

    @property
    def finished(self) -> bool:
        return self.progress.diverged or self.progress.iteration >= self.iterations

    @property
    def steps(self) -> int:
        return self.progress.iteration * self.steps_per_iteration

    def until_flush(self) -> int:
        """Iterations until the sums move to the host: at each point, and before float32 counts
        could turn inexact."""
        iteration, every = self.progress.iteration, max(1, 2**22 // self.steps_per_iteration)
        return min(self.marks[len(self.progress.points)] - iteration, every - iteration % every)

    def flush(self, sums: Flush, visited: dict[str, int], finite: bool) -> None:
        progress = self.progress
        if not finite:
            progress.diverged = True
            return
        progress.add(sums)
        if progress.iteration == self.marks[len(progress.points)]:
            progress.close_point(self.steps, visited)

    def curve(self) -> Curve:
        return self.progress.curve()

    def final(self) -> dict[str, float]:
        return self.progress.final()

    def evaluation(self) -> list[dict[str, Any]]:
        """The greedy policy's scores, for each entry of `evaluate.envs`."""
        if self.config.evaluate is None or self.progress.diverged:
            return []
        program, rows = self.program, []
        weights, seed = program.weights(self.state)["agent"], np.uint32(self.config.seed)
        for changes, stage in zip(self.config.evaluate["envs"], program.evaluations, strict=True):
            sums = stage.compiled(program.traced_values, weights, seed)
            rows.append({"env": changes} | means({name: float(x) for name, x in sums.items()}))
        return rows
