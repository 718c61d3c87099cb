"""Advances several seeds of one config as one program, under `vmap`."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np

from rrm.core.types import Tree, at_time
from rrm.training.trainer import Engine, Trainer


class Lockstep(Engine):
    """Holds its trainers' states until `hand_back`."""

    def __init__(self, trainers: list[Trainer]) -> None:
        self._trainers = trainers
        self.state = jax.tree.map(lambda *seeds: jnp.stack(seeds), *(t.state for t in trainers))
        for trainer in trainers:
            del trainer.state
        alone = trainers[0].chunk
        knobs, _, *counts = alone.arguments
        together = jax.vmap(alone.function, in_axes=(None, 0, None, None))
        shapes = jax.eval_shape(lambda state: state, self.state)
        self.chunk = replace(alone, function=together, arguments=(knobs, shapes, *counts))

    @property
    def trainers(self) -> list[Trainer]:
        return self._trainers

    def lane(self, tree: Tree, index: int) -> Tree:
        return at_time(tree, index)

    def hand_back(self) -> None:
        states = jax.tree.map(np.array, self.state)
        for index, trainer in enumerate(self.trainers):
            trainer.state = self.lane(states, index)
