"""Trains a run in compiled chunks, and turns what it counted into a curve."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rrm.config.run import RunConfig
from rrm.core.types import Array, Tree
from rrm.training.compiler import compiler_options
from rrm.training.experiment import Experiment, RunState
from rrm.training.parts import build
from rrm.training.tally import means

CURVE_POINTS = 100


@dataclass
class Progress:
    """The host's share of a run's state. It is plain data, so a checkpoint stores it as JSON."""

    iteration: int = 0
    points: list[dict[str, Any]] = field(default_factory=list)
    pending: dict[str, float] = field(default_factory=dict)  # sums toward the next point
    diverged: bool = False


class Program:
    """A run's compiled code. The seed, the length and the traced options are its arguments."""

    def __init__(self, config: RunConfig) -> None:
        self.parts = build(config)
        self.effort = config.optimise
        self.knobs = jax.tree.map(np.float32, self.parts.knobs)
        self._traced_init = jax.jit(self._init).trace(np.uint32(0), self.knobs)
        self.state_shapes: RunState = self._traced_init.out_info

    def _init(self, seed: Array, knobs: Tree) -> RunState:
        state = Experiment(self.parts.tuned(knobs)).init(seed)
        return jax.tree.map(lambda x: jnp.asarray(x, jnp.result_type(x)), state)

    def iterate(self, state: RunState, knobs: Tree, count: Array, total: Array) -> Tree:
        """After `count` iterations: the state, its coverage counts, and whether it is finite."""
        experiment = Experiment(self.parts.tuned(knobs))
        state = jax.lax.fori_loop(0, count, lambda _, s: experiment.iterate(s, total), state)
        weights = jax.tree.leaves(experiment.weights(state))
        finite = jnp.isfinite(sum(jnp.sum(0.0 * x) for x in [*weights, *state.sums.values()]))
        counts = {name: visited.sum() for name, visited in state.tally.visited.items()}
        return state, counts, finite

    def compile_chunk(self, function: Any, state: RunState) -> Any:
        lowered = jax.jit(function, donate_argnums=0).lower(
            state, self.knobs, *np.ones(2, np.int32)
        )
        return lowered.compile(compiler_options(self.effort))

    @cached_property
    def init(self) -> Any:
        return self._traced_init.lower().compile(compiler_options("none"))

    @cached_property
    def chunk(self) -> Any:
        return self.compile_chunk(self.iterate, self.state_shapes)


def without_sums(state: RunState) -> RunState:
    return state.replace(sums={name: np.zeros(x.shape, x.dtype) for name, x in state.sums.items()})


class Trainer:
    """One seed. Seeds of one config may share a `program`."""

    state: RunState

    def __init__(self, config: RunConfig, program: Program | None = None) -> None:
        self.config = config
        self.program = program or Program(config)
        self.parts = self.program.parts
        self.experiment = Experiment(self.parts)
        self.steps_per_iteration = config.agent["num_envs"] * config.agent["rollout"]
        self.iterations = -(-config.steps // self.steps_per_iteration)
        points = min(CURVE_POINTS, self.iterations)
        self.marks = [self.iterations * point // points for point in range(1, points + 1)]
        self.progress = Progress()

    def start(self) -> None:
        self.state = self.program.init(np.uint32(self.config.seed), self.program.knobs)

    def compiled(self) -> "Trainer":
        """Compile now, instead of in the first chunk."""
        _ = self.program.chunk
        return self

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

    def advance(self, most: int) -> None:
        """Run at most `most` iterations. How a run is cut into chunks never changes its result."""
        due = self.until_flush()
        counts = np.array([min(most, due), self.iterations], np.int32)
        self.state, visited, finite = self.program.chunk(self.state, self.program.knobs, *counts)
        self.progress.iteration += min(most, due)
        if most >= due:
            self.flush(*jax.device_get((self.state.sums, visited, finite)))
            self.state = without_sums(self.state)

    def flush(self, sums: dict[str, Any], visited: dict[str, Any], finite: bool) -> None:
        progress = self.progress
        if not finite:
            progress.diverged = True
            return
        for name, value in sums.items():
            progress.pending[name] = progress.pending.get(name, 0.0) + float(value)
        if progress.iteration == self.marks[len(progress.points)]:
            counts = {name: int(count) for name, count in visited.items()}
            progress.points.append({"step": self.steps, "sums": progress.pending, "counts": counts})
            progress.pending = {}

    def curve(self) -> list[dict[str, float]]:
        points = self.progress.points
        return [{"step": p["step"]} | means(p["sums"]) | p["counts"] for p in points]

    def final(self) -> dict[str, float]:
        """Means over the last tenth of training, or of the part before a divergence."""
        points = self.progress.points
        if not points:
            return dict.fromkeys(("return", "discounted_return", "reward_per_step"), math.nan)
        sums: Counter[str] = Counter()
        for point in points[-math.ceil(len(points) / 10) :]:
            sums.update(point["sums"])
        return means(dict(sums)) | points[-1]["counts"]
