"""Advances several seeds of one config as one program, under `vmap`."""

import jax
import jax.numpy as jnp
import numpy as np

from rrm.core.types import at_time
from rrm.training.trainer import Trainer, without_sums


class Lockstep:
    """Holds its trainers' states until `hand_back`. They must be at the same iteration."""

    def __init__(self, trainers: list[Trainer]) -> None:
        self.trainers, self.program = trainers, trainers[0].program
        self.state = jax.tree.map(lambda *seeds: jnp.stack(seeds), *(t.state for t in trainers))
        for trainer in trainers:
            del trainer.state
        together = jax.vmap(self.program.iterate, in_axes=(0, None, None, None))
        self.chunk = self.program.compile_chunk(together, self.state)
        if self.finished:
            self.hand_back()

    @property
    def finished(self) -> bool:
        return all(trainer.finished for trainer in self.trainers)

    def hand_back(self) -> None:
        """Give each trainer a copy of its state, on the host."""
        states = jax.tree.map(np.array, self.state)
        for seed, trainer in enumerate(self.trainers):
            trainer.state = at_time(states, seed)

    def advance(self, most: int) -> None:
        """A seed that diverges stops counting. Its lane runs on, and touches no other."""
        live = {seed: trainer for seed, trainer in enumerate(self.trainers) if not trainer.finished}
        lead = next(iter(live.values()))
        due = lead.until_flush()
        counts = np.array([min(most, due), lead.iterations], np.int32)
        self.state, visited, finite = self.chunk(self.state, self.program.knobs, *counts)
        results = jax.device_get((self.state.sums, visited, finite))
        for seed, trainer in live.items():
            trainer.progress.iteration += min(most, due)
            if most >= due:
                trainer.flush(*at_time(results, seed))
        if most >= due:
            self.state = without_sums(self.state)
        if self.finished:
            self.hand_back()
