"""The checks must fail for the mistakes that they are there to catch."""

import jax.numpy as jnp
import pytest
from gymnax.environments import spaces

from rrm.agents.ppo import PPO
from rrm.bonuses.base import Bonus
from rrm.bonuses.first_visit import FirstVisit
from rrm.memories.trace import Trace, TraceOptions
from rrm.testing import CheckError, check_agent, check_bonus, check_env, check_memory
from tests.probes import Probe


class WrongSpace(Probe):
    def observation_space(self, params):
        return spaces.Box(0.0, 1.0, (4,))


class StoppedClock(Probe):
    def advance(self, key, state, action):
        return state, 0.0, jnp.bool_(False)


class NeverRestarts(Trace):
    def unroll(self, params, state, inputs, starts):
        return super().unroll(params, state, inputs, jnp.zeros_like(starts))


class ForgetsItsCarry(Bonus):
    def rewards(self, state, sequence):
        return jnp.ones(sequence.shape).cumsum(0), ()


class MixesEnvironments(Bonus):
    def rewards(self, state, sequence):
        return sequence.steps.discount.cumsum(1), ()


class NeverResets(FirstVisit):
    def observe(self, state, sequence, key):
        steps = sequence.steps.replace(start=jnp.zeros_like(sequence.steps.start))
        return super().observe(state, sequence.replace(steps=steps), key)


class CarriesOn(Bonus):
    episodic = True

    def initial_carry(self, state, batch):
        return jnp.zeros(batch)

    def rewards(self, state, sequence):
        moves = sequence.steps.obs.reshape(*sequence.shape, -1)[..., 0].astype(float)
        return (path := sequence.bonus_carry + moves.cumsum(0)), path[-1]


class RemembersLastEpisode(PPO):
    def act(self, weights, carry, step, key, greedy=False):
        return super().act(weights, carry, step.replace(start=step.last), key, greedy)


class HidesAMetric(PPO):
    metric_names = ("entropy",)


class ActsInFloats(PPO):
    def act(self, *arguments, **others):
        carry, action, decision = super().act(*arguments, **others)
        return carry, action.astype(float), decision


@pytest.mark.parametrize(
    ("check", "component", "message"),
    [
        (check_env, WrongSpace, "leave their space"),
        (check_env, StoppedClock, "must raise state.time"),
        (check_memory, NeverRestarts(TraceOptions()), "restarting at each start"),
        (check_bonus, ForgetsItsCarry, "where a sequence is cut"),
        (check_bonus, MixesEnvironments, "depend on another's"),
        (check_bonus, NeverResets, "must forget the last episode"),
        (check_bonus, CarriesOn, "must forget the last episode"),
        (check_agent, RemembersLastEpisode, "must restart"),
        (check_agent, HidesAMetric, "must be metric_names"),
        (check_agent, ActsInFloats, "actions must be"),
    ],
)
def test_a_broken_component_is_caught(check, component, message):
    with pytest.raises(CheckError, match=message):
        check(component)
