"""Trains a run in compiled chunks, and turns what it counted into a curve."""

import math
from collections import Counter
from dataclasses import dataclass, field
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


class Trainer:
    """Seed, length and traced options are arguments, so runs that differ in them share programs."""

    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self.parts = build(config)
        self.experiment = Experiment(self.parts)
        self.steps_per_iteration = config.agent["num_envs"] * config.agent["rollout"]
        self.iterations = -(-config.steps // self.steps_per_iteration)
        points = min(CURVE_POINTS, self.iterations)
        self.marks = [self.iterations * point // points for point in range(1, points + 1)]
        self.knobs = jax.tree.map(np.float32, self.parts.knobs)
        self.seed = np.uint32(config.seed)
        self.traced_init = jax.jit(self._init).trace(self.seed, self.knobs)
        self.progress = Progress()

    def _init(self, seed: Array, knobs: Tree) -> RunState:
        state = Experiment(self.parts.tuned(knobs)).init(seed)
        return jax.tree.map(lambda x: jnp.asarray(x, jnp.result_type(x)), state)

    def _chunk(self, state: RunState, knobs: Tree, count: Array, total: Array) -> Tree:
        experiment = Experiment(self.parts.tuned(knobs))
        state = jax.lax.fori_loop(0, count, lambda _, s: experiment.iterate(s, total), state)
        weights = jax.tree.leaves(experiment.weights(state))
        finite = jnp.isfinite(sum(jnp.sum(0.0 * x) for x in [*weights, *state.sums.values()]))
        marks = {name: visited.sum() for name, visited in state.tally.visited.items()}
        return state, marks, finite

    def compile(self) -> None:
        """Compile, and create the first state."""
        init = self.traced_init.lower().compile(compiler_options("none"))
        self.state: RunState = init(self.seed, self.knobs)
        chunk = jax.jit(self._chunk, donate_argnums=0)
        lowered = chunk.lower(self.state, self.knobs, np.int32(1), np.int32(1))
        self.chunk = lowered.compile(compiler_options(self.config.optimise))

    @property
    def finished(self) -> bool:
        return self.progress.diverged or self.progress.iteration >= self.iterations

    @property
    def steps(self) -> int:
        return self.progress.iteration * self.steps_per_iteration

    def advance(self, most: int) -> None:
        """Run at most `most` iterations. How a run is cut into chunks never changes its result."""
        progress = self.progress
        mark = self.marks[len(progress.points)]
        # Counts stay exact in float32 if the sums move to the host this often.
        flush_every = max(1, 2**22 // self.steps_per_iteration)
        flush = min(mark, (progress.iteration // flush_every + 1) * flush_every)
        count = min(most, flush - progress.iteration)
        self.state, marks, finite = self.chunk(
            self.state, self.knobs, np.int32(count), np.int32(self.iterations)
        )
        progress.iteration += count
        if progress.iteration < flush:
            return
        if not finite:
            progress.diverged = True
            return
        for name, value in jax.device_get(self.state.sums).items():
            progress.pending[name] = progress.pending.get(name, 0.0) + float(value)
        self.state = self.state.replace(sums=dict.fromkeys(self.state.sums, np.float32(0)))
        if progress.iteration == mark:
            counts = {name: int(count) for name, count in marks.items()}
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
