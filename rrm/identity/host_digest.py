"""Hashes what the host's code makes of a program's outputs, by running it on made-up ones.

That code is plain Python, which JAX never sees. Its results stand for it, as StableHLO does for the
rest, so rewording or moving it retrains nothing.
"""

import copy
import hashlib
import math
import random
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np

from rrm.core.types import Tree
from rrm.training.program import Program
from rrm.training.storage import outcome
from rrm.training.trainer import Trainer

SEED = 3_141_592_653
MOST_DRAWN = 256  # a longer array repeats them


class _FakeProgram:
    """This stands in for a program's compiled stages, and notes how they are called."""

    def __init__(self, program: Program, diverges_at: int | None) -> None:
        self.real, self.diverges_at = program, diverges_at
        self.calls: list[Any] = []
        self.random = random.Random(0)

    def _made_up(self, like: dict[str, Any]) -> dict[str, Any]:
        """Draw numbers of either sign and any size. Some are all 0, as where no episode ended."""
        draw = self.random.random
        size = 0 if len(self.calls) % 5 == 4 else 1

        def numbers(shape: tuple[int, ...]) -> np.ndarray:
            count = min(math.prod(shape), MOST_DRAWN)
            drawn = [size * (draw() - 0.2) * 10 ** (12 * draw() - 4) for _ in range(count)]
            return np.resize(np.array(drawn, np.float32), shape)

        return {name: numbers(like[name].shape) for name in sorted(like)}

    def init(self, traced_values: Tree, seed: Any) -> Tree:
        self.calls.append([traced_values, seed])
        shapes = self.real.state_shapes
        return shapes.replace(sums=jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes.sums))

    def chunk(self, traced_values: Tree, state: Tree, *counts: Any) -> Tree:
        self.calls.append([traced_values, *counts])
        sums = {x: state.sums[x] + more for x, more in self._made_up(state.sums).items()}
        visited = {name: np.int32(len(self.calls) ** 2) for name in state.tally.visited}
        return state.replace(sums=sums), visited, np.bool_(len(self.calls) != self.diverges_at)

    def program(self, weights: Tree) -> Any:
        def evaluation(real: Any) -> SimpleNamespace:
            def play(traced_values: Tree, weights: Tree, seed: Any) -> Tree:
                self.calls.append([traced_values, jax.tree.leaves(weights), seed])
                return self._made_up(real.traced.out_info)

            return SimpleNamespace(compiled=play)

        program: Any = copy.copy(self.real)
        program.traced_values, program.weights = [np.float32(0.3)], lambda _: weights
        program.init = SimpleNamespace(compiled=self.init)
        program.chunk = SimpleNamespace(compiled=self.chunk)
        program.evaluations = list(map(evaluation, self.real.evaluations))
        return program


def host_digest(program: Program) -> str:
    """Hash the records of runs that are short, usual and very long, or that diverge."""
    shapes, tree = jax.tree.flatten(jax.eval_shape(program.weights, program.state_shapes))
    weights = jax.tree.unflatten(tree, np.arange(1, len(shapes) + 1, dtype=np.float32) / 3)
    iteration, found = program.steps_per_iteration, hashlib.sha256()
    lengths = [1, 7 * iteration + 1, 233 * iteration, 2**29 + 1]
    for steps, diverges_at in [*((x, None) for x in lengths), (lengths[2], 2), (lengths[2], 40)]:
        fake = _FakeProgram(program, diverges_at)
        config = program.config.model_copy(update={"seed": SEED, "steps": steps})
        trainer = Trainer(config, fake.program(weights))
        trainer.start()
        while not trainer.finished:
            trainer.advance(max(2, trainer.iterations // 90))
        fields, curve, arrays = outcome(trainer)
        numbers = [np.asarray(x).tobytes() for x in jax.tree.leaves([fake.calls, arrays])]
        found.update(repr([fields, curve, sorted(arrays), numbers]).encode())
    return found.hexdigest()
