"""Coin-flip networks (Lobel et al., 2023), with a frozen memory as the prior or the input.

Each visit draws ±1 coins once. The best fit f to an input's N visits is their mean, so
mean(f²) ≈ 1/N. The prior makes f start near 1 where nothing has been fitted.
"""

from typing import Annotated, Literal

import jax
import jax.numpy as jnp
from flax import struct
from pydantic import Field

from rrm.bonuses.fitting import fit
from rrm.bonuses.frozen import Frozen, MemoryBonus, MemoryBonusOptions, Predictor
from rrm.bonuses.visits import Visits
from rrm.config.schemas.base import Count
from rrm.core.optimiser import Trainable
from rrm.core.statistics import Moments, masked_mean
from rrm.core.types import Array, Sequence, Tree, at_time

SHORTEST_WINDOW = 32  # steps, when drawing from the bonus's own buffer


class CFNOptions(MemoryBonusOptions):
    flips: Annotated[int, Field(ge=1, le=1024)] = 20
    """Coins flipped on each visit."""
    memory_as: Literal["prior", "input"] = "prior"
    """Whether the frozen memory is the random prior, or the input of a plain MLP CFN."""
    prioritised: bool = True
    """Replay rarely sampled and novel visits more often, as CFN's authors do."""
    capacity: Count = 200_000
    """Visits in the bonus's own buffer, kept unless one draw from SAC's replay will do."""
    batch: Count = 32
    """Windows drawn from that buffer per update."""


class CFNExtras(struct.PyTreeNode):
    memory: Array  # [T, B, D]
    heads: Array  # [T, B, flips] booleans


class CFNState(struct.PyTreeNode):
    frozen: Frozen
    projection: Tree
    prior_moments: Moments
    predictor: Trainable
    visits: Visits | None  # None where the agent's replay serves


class CFN(MemoryBonus):
    Options = CFNOptions

    @property
    def network(self) -> Predictor:
        return Predictor(self.options.width, self.options.flips)

    @property
    def carry_size(self) -> int:
        return 0 if self.options.memory_as == "input" else super().carry_size

    def init(self, key: Array, sample: Sequence) -> CFNState:
        frozen_key, mix_key, prior_key, predictor_key = jax.random.split(key, 4)
        size, flips = self.memory.options.size, self.options.flips
        frozen = self.freeze(frozen_key, sample)
        projection = {
            "mix": jax.random.normal(mix_key, (size, size)) / size**0.5,
            "coins": jax.random.normal(prior_key, (size, flips)) / size**0.5,
        }
        steps = at_time(sample.steps, slice(self.context.rollout))
        shape = steps.start.shape
        extras = CFNExtras(jnp.zeros((*shape, size)), jnp.zeros((*shape, flips), bool))
        example = Sequence(steps, None, self.initial_carry(None, shape[1]), extras)
        inputs = self._network_inputs(frozen, example)[:1]
        params = self.network.init(predictor_key, example.bonus_carry[1], inputs, steps.start[:1])
        own_buffer = (
            self.options.prioritised or self.options.passes > 1 or not self.context.replayed
        )
        visits = Visits.empty(example, self.options.capacity) if own_buffer else None
        return CFNState(
            frozen, projection, Moments.empty((flips,)), Trainable.create(params), visits
        )

    def _network_inputs(self, frozen: Frozen, sequence: Sequence) -> Array:
        if self.options.memory_as == "input":
            return self.memory.output(sequence.extras.memory)
        return self.predictor_inputs(frozen, sequence.steps)

    def _raw_prior(self, state: CFNState, memory: Array) -> Array:
        features = self.memory.output(memory)
        if self.options.memory_as == "input":
            # A plain CFN's prior is a frozen MLP of its input.
            features = jax.nn.relu(features @ state.projection["mix"])
        return features @ state.projection["coins"]

    def _estimate(self, state: CFNState, params: Tree, sequence: Sequence) -> tuple[Array, Array]:
        """f [T, B, flips], and the predictor's next carry."""
        inputs = self._network_inputs(state.frozen, sequence)
        carry, predicted = self.network.apply(
            params, sequence.bonus_carry[1], inputs, sequence.steps.start
        )
        prior = self._raw_prior(state, sequence.extras.memory) - state.prior_moments.mean
        return predicted + prior / (state.prior_moments.deviation + 1e-4), carry

    def observe(self, state: CFNState, sequence: Sequence, key: Array) -> tuple[CFNState, Tree]:
        memory = self.remember(state.frozen, sequence)
        heads = jax.random.bernoulli(key, 0.5, (*sequence.shape, self.options.flips))
        extras = CFNExtras(memory, heads)
        state = state.replace(prior_moments=state.prior_moments.add(self._raw_prior(state, memory)))
        if state.visits is not None:
            visit = Sequence(sequence.steps, None, sequence.bonus_carry, extras)
            state = state.replace(visits=state.visits.add(visit))
        return state, extras

    def rewards(self, state: CFNState, sequence: Sequence) -> tuple[Array, Tree]:
        estimate, carry = self._estimate(state, state.predictor.params, sequence)
        return jnp.sqrt(jnp.mean(estimate**2, -1)), (sequence.extras.memory[-1], carry)

    def train(self, state: CFNState, sequence: Sequence, key: Array) -> tuple[CFNState, Array]:
        if self.options.passes == 1:
            return self._one_pass(state, sequence, key)
        keys = jax.random.split(key, self.options.passes)
        state, losses = jax.lax.scan(
            lambda now, own: self._one_pass(now, sequence, own), state, keys
        )
        return state, losses.mean()

    def _one_pass(self, state: CFNState, sequence: Sequence, key: Array) -> tuple[CFNState, Array]:
        visits = state.visits
        if visits is not None:
            rollouts = min(-(-SHORTEST_WINDOW // self.context.rollout), visits.replay.slots)
            places = visits.draw(key, self.options.batch, rollouts, self.options.prioritised)
            sequence = visits.replay.windows(*places, rollouts)
            if self.options.prioritised:
                squares = self.rewards(state, sequence)[0] ** 2
                novelty = jax.vmap(masked_mean, 1)(squares, ~sequence.steps.start)
                visits = visits.sampled(places, novelty)

        def errors(params: Tree, batch: Sequence) -> Array:
            coins = jnp.where(batch.extras.heads, 1.0, -1.0)
            return jnp.mean((self._estimate(state, params, batch)[0] - coins) ** 2, -1)

        predictor, loss = fit(state.predictor, errors, sequence, self.options, passes=1)
        return state.replace(predictor=predictor, visits=visits), loss

    def weights(self, state: CFNState) -> CFNState:
        return state.replace(predictor=state.predictor.without_optimiser(), visits=None)
