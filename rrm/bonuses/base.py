"""The interface of an exploration bonus."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import jax.numpy as jnp

from rrm.config.schemas.base import BonusOptions
from rrm.core.actions import Actions
from rrm.core.statistics import ReturnScale, masked_mean
from rrm.core.types import Array, Metrics, Sequence, Tree
from rrm.memories.base import Memory


@dataclass(frozen=True)
class BonusContext:
    """What a bonus knows about its run."""

    actions: Actions
    rollout: int  # length of the sequences that `observe` gets
    num_hidden_states: int = 0
    memory: Memory | None = None
    replayed: bool = False  # whether `train` gets samples of all past experience
    parts: dict[str, "Bonus"] = field(default_factory=dict)  # of a product or a sum, by label


class Bonus:
    """Scores each arrival by its novelty. Only `rewards` must be written.

    The training loop scales and centres the scores, and ignores those of episode starts.
    """

    Options: ClassVar[type[BonusOptions]] = BonusOptions
    needs_memory: ClassVar[bool] = False
    needs_parts: ClassVar[bool] = False
    default_memory: ClassVar[dict[str, Any] | None] = None  # where it needs one, and none is named

    def __init__(self, options: Any, context: BonusContext) -> None:
        self.options = options
        self.context = context

    @property
    def reads_hidden_state(self) -> bool:
        """True for oracles only: `observe` then finds `sequence.hidden` filled in."""
        return False

    @property
    def episodic(self) -> bool:
        """True if its scores don't depend on earlier episodes, but for what `train` has learned.
        `check_bonus` then tests that."""
        return False

    def objection(self) -> str | None:
        """Why it can't work in its context, if it can't."""
        return None

    def init(self, key: Array, sample: Sequence) -> Tree:
        """The first state. `sample` comes from a random policy, for shapes and statistics."""
        return ()

    def initial_carry(self, state: Tree, batch: int) -> Tree:
        return ()

    def observe(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Tree]:
        """See each arrival exactly once. Returns the state, and extras [T, B, ...] to store."""
        return state, ()

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        """Scores [T, B] of a fresh or a replayed sequence, and the carry after it."""
        raise NotImplementedError

    def train(self, state: Tree, sequence: Sequence, key: Array) -> tuple[Tree, Array]:
        """Learn from a sequence that may have been seen before. Returns the state and a loss."""
        return state, jnp.zeros(())

    def metrics(self, state: Tree, sequence: Sequence) -> Metrics:
        """Numbers to log, by name, for the arguments that `rewards` gets for a fresh sequence.

        Each is a scalar or [T, B]. The curve has its mean as `bonus/<name>`, without episodes'
        starts and without values that are not finite.
        """
        return {}

    def weights(self, state: Tree) -> Tree:
        """The part of the state that `rewards` needs, which is saved with the run."""
        return state


def normalised(scores: Array, starts: Array, scale: ReturnScale, centre: bool) -> Array:
    """What an agent gets for raw scores [T, B], before the option `scale` weighs it."""
    if centre:
        scores = scores - masked_mean(scores, ~starts)
    return jnp.where(starts, 0.0, scale.divide(scores))


class NoBonus(Bonus):
    """The training loop gives this bonus no reward stream, so it costs nothing."""

    def rewards(self, state: Tree, sequence: Sequence) -> tuple[Array, Tree]:
        return jnp.zeros(sequence.shape), ()
