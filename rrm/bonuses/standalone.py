"""Any bonus as two pure functions of plain arrays, for other people's training loops."""

from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct

from rrm.bonuses.base import Bonus, BonusContext, normalised
from rrm.bonuses.factory import build_bonus
from rrm.config.errors import OptionError, UserError
from rrm.config.given import as_written
from rrm.config.run import Section
from rrm.core.actions import Actions
from rrm.core.statistics import ReturnScale
from rrm.core.types import Array, Sequence, TimeStep, Tree


class StandaloneState(struct.PyTreeNode):
    key: Array
    bonus: Tree
    carry: Tree
    scale: ReturnScale
    begun: Array  # whether any step has been seen
    shape: tuple[int, ...] = struct.field(pytree_node=False)  # of a rollout's observations


@dataclass(frozen=True, eq=False)
class Standalone:
    section: Section
    memory: Section | None
    actions: Actions

    def _bonus(self, rollout: int) -> Bonus:
        return build_bonus(self.section, self.memory, BonusContext(self.actions, rollout))

    def _sequence(self, obs: Array, actions: Array, starts: Array) -> Sequence:
        zeros = jnp.zeros(starts.shape)
        obs = obs if obs.dtype == jnp.uint8 else obs.astype(jnp.float32)
        obs = obs if obs.ndim > 2 else obs[..., None]
        actions = actions.astype(jnp.int32 if self.actions.discrete else jnp.float32)
        return Sequence(TimeStep(obs, actions, zeros, zeros, starts, jnp.zeros_like(starts)))

    def _action_shape(self, steps: tuple[int, ...]) -> tuple[int, ...]:
        return steps if self.actions.discrete else (*steps, self.actions.size)

    def init(self, key: Array, obs: Array, rollout: int | None = None) -> StandaloneState:
        """`obs` [T, B, ...] is what B environments showed a random policy. It fixes how
        observations are standardised. `update` will get `rollout` steps at a time, by default T."""
        obs = jnp.asarray(obs)
        if obs.ndim < 2 or not obs.size:
            raise UserError(f"obs should be [steps, environments, ...], and is {obs.shape}.")
        rollout, columns = rollout or len(obs), obs.shape[1]
        sample = jnp.concatenate([obs] * -(-rollout // len(obs)))  # at least a rollout long
        steps = sample.shape[:2]
        sequence = self._sequence(
            sample, jnp.zeros(self._action_shape(steps)), jnp.ones(steps, bool)
        )
        bonus, (key, own) = self._bonus(rollout), jax.random.split(key)
        state, scale = bonus.init(own, sequence), ReturnScale.empty(columns)
        carry, shape = bonus.initial_carry(state, columns), (rollout, *obs.shape[1:])
        return StandaloneState(key, state, carry, scale, jnp.bool_(False), shape)

    def update(
        self, state: StandaloneState, obs: Array, actions: Array, dones: Array
    ) -> tuple[StandaloneState, Array]:
        """Scores the next rollout, and learns from it. Returns rewards [T, B] to add to the task's.

        `obs` [T, B, ...] followed `actions` [T, B] or [T, B, A]. Where `dones` [T, B] holds, the
        action ended an episode, `obs` is the next one's first, and the reward is 0.
        """
        obs, actions, dones = jnp.asarray(obs), jnp.asarray(actions), jnp.asarray(dones, bool)
        steps = state.shape[:2]
        wanted = {"obs": state.shape, "actions": self._action_shape(steps), "dones": steps}
        for (name, shape), given in zip(wanted.items(), (obs, actions, dones), strict=True):
            if given.shape != shape:
                raise UserError(f"{name} should have shape {shape}, and has {given.shape}.")
        bonus, starts = self._bonus(len(obs)), dones.at[0].set(dones[0] | ~state.begun)
        key, observe_key, train_key = jax.random.split(state.key, 3)
        sequence = self._sequence(obs, actions, starts).replace(bonus_carry=state.carry)
        seen, extras = bonus.observe(state.bonus, sequence, observe_key)
        sequence = sequence.replace(extras=extras)
        scores, carry = bonus.rewards(seen, sequence)
        scores, options = jnp.where(starts, 0.0, scores), bonus.options
        scale = state.scale.add(scores, jnp.full_like(scores, options.gamma))
        trained = bonus.train(seen, sequence, train_key)[0]
        state = replace(state, key=key, bonus=trained, carry=carry, scale=scale, begun=jnp.bool_(1))
        return state, options.scale * normalised(scores, starts, scale, options.centre)


def _sections(written: str | Section) -> tuple[Section, Section | None]:
    """A bonus as params.yaml would have it, as its section and its memory's."""
    section: Section = {"name": written} if isinstance(written, str) else dict(written)
    memory = section.pop("memory", None)
    if isinstance(section.get("of"), dict):
        parts = {label: _sections(part) for label, part in section["of"].items()}
        section["of"] = {k: {"bonus": {"scale": 1} | x, "memory": y} for k, (x, y) in parts.items()}
    return section, {"name": memory} if isinstance(memory, str) else memory


def make(name: str | type, actions: int, *, continuous: bool = False, **options: Any) -> Standalone:
    """`actions` counts the choices, or the dimensions of `continuous` actions in [-1, 1].

    `name` may be a class. `options` are those of `rrm list NAME`, and `memory` and `of` as in
    params.yaml.
    """
    if not (isinstance(actions, int) and actions > 0):
        raise UserError(f"actions should be a whole number of choices or dimensions: {actions!r}.")
    made = Standalone(
        *_sections(as_written(options | {"name": name})), Actions(actions, not continuous)
    )
    try:
        made._bonus(1)
    except OptionError as error:
        raise UserError(f"bonus '{name}': {error}") from None
    return made
