"""Every agent × bonus × memory is traced. Continuous actions come with images."""

import jax
import pytest

from rrm.config import registry
from rrm.config.errors import UserError
from rrm.testing.assertions import layout
from rrm.training.experiment import Experiment
from rrm.training.parts import build
from tests.builders import TINY_AGENTS, make_config, with_parts
from tests.probes import probe

BONUSES = {name: registry.load("bonus", name) for name in registry.BUILT_IN["bonus"]}
PAIRS = [
    (name, memory)
    for name, bonus in BONUSES.items()
    for memory in (registry.BUILT_IN["memory"] if bonus.needs_memory else [None])
]


def config_of(agent, bonus, memory, continuous=False, **others):
    env = probe(continuous=continuous, image=continuous)
    config = make_config(env, agent, bonus, memory=memory, **others)
    if BONUSES[bonus].needs_parts:
        return with_parts(config, a=("counts", None), b=("placebo", None))
    return config


@pytest.mark.parametrize(("bonus", "memory"), PAIRS)
@pytest.mark.parametrize("agent", TINY_AGENTS)
def test_an_iteration_keeps_the_states_layout(agent, bonus, memory):
    # The agents take turns, so each pair of a bonus and a memory meets both kinds of action.
    continuous = PAIRS.index((bonus, memory)) % 2 == list(TINY_AGENTS).index(agent)
    config = config_of((agent, TINY_AGENTS[agent]), bonus, memory, continuous)
    experiment = Experiment(build(config))
    before = jax.eval_shape(experiment.init, 0)
    after = jax.eval_shape(experiment.iterate, before, 1)
    assert layout(after) == layout(before)
    assert ("learner/bonus" in after.sums) == (bonus != "none")


def test_the_only_other_agent_refuses_every_bonus():
    assert set(registry.BUILT_IN["agent"]) == {*TINY_AGENTS, "q"}
    build(config_of("q", "none", None, stack="frame"))
    for bonus, memory in PAIRS:
        if bonus != "none":
            with pytest.raises(UserError, match="no bonus"):
                build(config_of("q", bonus, memory, stack="frame"))
