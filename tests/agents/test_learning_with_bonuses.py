"""Short runs with a sum of bonuses, so that one compiled program trains several."""

import math

import jax
import numpy as np
import pytest

from rrm.training.progress import Progress
from tests.builders import TINY_AGENTS, compiled, finish, make_config, same, with_parts
from tests.probes import probe

SMALL = {"width": 8, "minibatches": 1}
PARTS = {
    "rnd": (("rnd", SMALL | {"keep_size": True}), ("gru", {"size": 8})),
    "cfn": (
        ("cfn", SMALL | {"keep_size": True, "capacity": 300, "batch": 2}),
        ("tru", {"size": 8}),
    ),
    "icm": (("icm", SMALL | {"predictable": True}), None),
    "counts": ("counts", None),
}
FROZEN = {"rnd": ["frozen"], "cfn": ["frozen", "projection"], "icm": ["standardise"]}
LEARNED = {"rnd": "predictor", "cfn": "predictor", "icm": "model"}
RUNS = {
    "ppo-continuous-images": ("ppo", True, {"centre": False}),
    "sac-discrete-vectors": ("sac", False, {"episodic": False}),
}


@pytest.fixture(scope="module", params=RUNS)
def run(request):
    """A finished trainer, and its first state."""
    agent, continuous, options = RUNS[request.param]
    env = probe(continuous=continuous, image=continuous, max_steps=2)
    agent = (agent, TINY_AGENTS[agent] | {"learning_rate": 1e-2, "standardise_obs": True})
    trainer = compiled(with_parts(make_config(env, agent, ("sum", options), 12_000), **PARTS))
    first = jax.tree.map(np.array, trainer.state)
    return finish(trainer), first


def parts(run, name):
    """One bonus's state before training, and after it."""
    trainer, first = run
    index = list(trainer.parts.bonus.context.parts).index(name)
    return first.bonus[index], jax.device_get(trainer.state.bonus[index])


def test_it_learns_to_follow_the_cue(run):
    trainer, _ = run
    # A policy that ignores the cue earns 0, and the best one 1.
    assert trainer.final()["return"] > 0.5
    assert not trainer.progress.diverged
    assert all(math.isfinite(value) for value in trainer.final().values())
    assert trainer.final()["bonus"] > 0


@pytest.mark.parametrize("name", LEARNED)
def test_a_bonus_trains_its_network_and_what_is_frozen_stays_bit_identical(run, name):
    before, after = parts(run, name)
    assert not same(*(getattr(state, LEARNED[name]).params for state in (before, after)))
    for field in FROZEN[name]:
        assert same(getattr(before, field), getattr(after, field))


def test_each_arrival_is_counted_once(run):
    before, after = parts(run, "counts")
    assert (before.sum(), after.sum()) == (0, run[0].steps)


def test_the_agents_observation_statistics_stay_bit_identical(run):
    trainer, first = run
    assert first.agent.standardise.mean.shape == first.envs.step.obs.shape[1:]
    assert same(first.agent.standardise, trainer.state.agent.standardise)


def test_chunk_sizes_change_nothing(run):
    trainer, first = run
    state, curve = jax.tree.map(np.array, trainer.state), trainer.curve()
    trainer.state, trainer.progress = jax.device_put(jax.tree.map(np.array, first)), Progress()
    assert same(finish(trainer, chunk=1).curve(), curve)
    assert same(trainer.state, state)
