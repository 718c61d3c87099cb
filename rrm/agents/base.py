"""The interface of an agent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
from flax import struct

from rrm.config.schemas.base import AgentOptions
from rrm.core.actions import Actions
from rrm.core.returns import IntrinsicStream, Transitions
from rrm.core.statistics import Standardiser
from rrm.core.types import Array, Metrics, Sequence, TimeStep, Tree

Score = Callable[[Sequence], Array]  # intrinsic rewards [T, B] of a replayed sequence


@dataclass(frozen=True)
class AgentContext:
    """What an agent knows about its run."""

    actions: Actions
    intrinsic: IntrinsicStream | None = None
    reader: str | None = None  # set where observations are stacks


class Rollout(struct.PyTreeNode):
    """T decisions. Decision t was made at arrival t − 1 of the sequence, and 0 at `first`."""

    first: TimeStep
    sequence: Sequence  # its agent_carry is from before `first`
    decisions: Tree  # [T, B, ...], from `act`
    final_carry: Tree
    intrinsic: Array  # [T, B]


class Agent:
    """Subclasses write `init`, `weights`, `act` and `update`."""

    Options: ClassVar[type[AgentOptions]] = AgentOptions
    replays: ClassVar[bool] = False  # whether `update` gives the bonus samples of all the past
    metric_names: ClassVar[tuple[str, ...]] = ()  # the keys of `update`'s metrics

    def __init__(self, options: Any, context: AgentContext) -> None:
        self.options = options
        self.context = context

    def objection(self) -> str | None:
        """Why it can't work in its context, if it can't."""
        return None

    def init(self, key: Array, sample: Sequence) -> Tree:
        """The first state. `sample` is from a random policy, with the bonus's extras and carry."""
        raise NotImplementedError

    def weights(self, state: Tree) -> Tree:
        """All that `act` needs, which is saved with the run."""
        raise NotImplementedError

    def initial_carry(self, batch: int) -> Tree:
        return ()

    def act(
        self, weights: Tree, carry: Tree, step: TimeStep, key: Array, greedy: bool = False
    ) -> tuple[Tree, Tree, Tree]:
        """(carry, actions, anything that `update` wants to know about these decisions)."""
        raise NotImplementedError

    def update(
        self, state: Tree, rollout: Rollout, score: Score, key: Array, progress: Array
    ) -> tuple[Tree, Sequence, Metrics]:
        """(state, experience for the bonus to train on, metrics). `progress` runs from 0 to 1."""
        raise NotImplementedError

    @property
    def stream_weights(self) -> Array:
        """[K]: the task's reward counts once, unless it is off, and a bonus `scale` times.

        This and `standardiser` read fields of `DeepAgentOptions`.
        """
        stream, own = self.context.intrinsic, jnp.sign(self.options.reward_scale)
        return jnp.array([own] if stream is None else [own, stream.scale])

    def transitions(self, arrivals: TimeStep, intrinsic: Array) -> Transitions:
        """The transitions that led to `arrivals` [T, B], for each reward stream."""
        streams = [(arrivals.reward, arrivals.discount, ~arrivals.start)]
        if (stream := self.context.intrinsic) is not None:
            always = jnp.bool_(not stream.episodic)
            discount = stream.gamma * (always | (arrivals.discount > 0))
            streams.append((intrinsic, discount, always | ~arrivals.start))
        return Transitions(*(jnp.stack(part, -1) for part in zip(*streams, strict=True)))

    def standardiser(self, sample: Sequence) -> Standardiser:
        obs = sample.steps.obs
        return Standardiser.fit(obs) if self.options.standardise_obs else Standardiser.by_type(obs)
