"""Advances many runs of one program as one computation, under `vmap`. Each run is a lane."""

from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax.custom_batching import custom_vmap

from rrm.core.types import Array, Tree
from rrm.training.program import COUNT, Program
from rrm.training.stage import Stage
from rrm.training.state import RunState
from rrm.training.trainer import Engine, Trainer


def _in_lanes(tree: Tree, width: int) -> Tree:
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct((width, *x.shape), x.dtype), tree)


def counters(program: Program) -> Tree:
    """Mark the scalars of the state that depend on no seed and no option, as a replay's cursor.

    `vmap` itself finds them: it leaves whatever is the same in every lane unbatched.
    """
    batched: list[Tree] = []
    probe: Any = custom_vmap(lambda state: state)

    @probe.def_vmap
    def note(width: int, flags: list[Tree], state: RunState) -> tuple[RunState, Tree]:
        batched.append(flags[0])
        return state, flags[0]

    def run(traced_values: Tree, seed: Array, count: Array) -> RunState:
        return probe(
            program.iterate(traced_values, program.begin(traced_values, seed), count, count)[0]
        )

    jax.eval_shape(jax.vmap(run, (0, 0, None)), *_in_lanes(program.init.arguments, 2), COUNT)
    return jax.tree.map(lambda x, own: not own and not x.shape, program.state_shapes, batched[-1])


@dataclass(frozen=True)
class LaneStages:
    """These are a program's `init` and `chunk`, with a first axis for the lanes."""

    init: Stage
    chunk: Stage

    @classmethod
    def of(cls, program: Program, width: int, shared: Tree) -> "LaneStages":
        """`shared` marks the program's `counters`.

        They stay unbatched, or each write to a replay would be a scatter, and each loop that they
        bound would copy its whole state in every turn.
        """
        axes = jax.tree.map(lambda is_shared: None if is_shared else 0, shared)

        def chunk(traced_values: Tree, lanes: RunState, count: Array, total: Array) -> Tree:
            state = jax.tree.map(lambda x, is_shared: x[0] if is_shared else x, lanes, shared)
            together = jax.vmap(program.iterate, (0, axes, None, None))
            return together(traced_values, state, count, total)

        init = Stage(jax.vmap(program.begin), _in_lanes(program.init.arguments, width), "light")
        arguments = (*_in_lanes(program.chunk.arguments[:2], width), COUNT, COUNT)
        if program.config.optimise == "none":
            init = replace(init, effort="none")
        return cls(init, replace(program.chunk, function=chunk, arguments=arguments))


class Lockstep(Engine):
    """Its trainers have one length and one iteration. It holds their states until `hand_back`."""

    def __init__(self, trainers: list[Trainer], stages: LaneStages) -> None:
        self._trainers, self.chunk = trainers, stages.chunk
        options = zip(*(trainer.traced_values for trainer in trainers), strict=True)
        self._traced_values = jax.device_put([np.array(values) for values in options])
        if trainers[0].progress.iteration:
            states = [vars(trainer).pop("state") for trainer in trainers]
            self.state = jax.device_put(jax.tree.map(lambda *x: np.stack(x), *states))
        else:
            seeds = np.array([trainer.config.seed for trainer in trainers], np.uint32)
            self.state = stages.init.compiled(self._traced_values, seeds)

    @property
    def trainers(self) -> list[Trainer]:
        return self._trainers

    @property
    def traced_values(self) -> Tree:
        return self._traced_values

    def in_lanes(self, tree: Tree) -> Tree:
        return tree

    def hand_back(self) -> None:
        for trainer in self.trainers:
            vars(trainer).pop("state", None)  # or the host would hold the last copy too
        leaves, structure = jax.tree.flatten(jax.tree.map(np.array, self.state))
        for lane, trainer in enumerate(self.trainers):
            trainer.state = jax.tree.unflatten(structure, [x[lane] for x in leaves])
