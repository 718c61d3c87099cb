"""Advances several seeds of one config as one program, under `vmap`."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from rrm.core.types import Tree, at_time
from rrm.training.trainer import Engine, Trainer


@partial(jax.jit, donate_argnums=0)
def _filled(stacked: Tree, lane: int, state: Tree) -> Tree:
    return jax.tree.map(lambda lanes, x: lanes.at[lane].set(x), stacked, state)


class Lockstep(Engine):
    """Holds its trainers' states until `hand_back`."""

    def __init__(self, trainers: list[Trainer]) -> None:
        self._trainers, self.chunk = trainers, trainers[0].program.side_by_side(len(trainers))
        # One lane at a time, so that the device never holds every replay twice.
        self.state = jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), self.chunk.arguments[1])
        for lane, trainer in enumerate(trainers):
            self.state = jax.block_until_ready(_filled(self.state, lane, trainer.state))
            del trainer.state

    @property
    def trainers(self) -> list[Trainer]:
        return self._trainers

    def lane(self, tree: Tree, index: int) -> Tree:
        return at_time(tree, index)

    def hand_back(self) -> None:
        for trainer in self.trainers:
            vars(trainer).pop("state", None)  # or the host would hold the last copy too
        states = jax.tree.map(np.array, self.state)
        for index, trainer in enumerate(self.trainers):
            trainer.state = self.lane(states, index)
