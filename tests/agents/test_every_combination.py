"""One suite over every agent × bonus × action type. Continuous actions come with images."""

import math

import jax
import numpy as np
import pytest

from tests.builders import TINY_AGENTS, compiled, finish, make_config, same
from tests.probes import probe

pytestmark = pytest.mark.one_in(3)
SMALL = {"width": 8, "minibatches": 1}
BONUSES = {
    "none": (None, None),
    "rnd": (("rnd", SMALL), "gru"),
    "cfn": (("cfn", SMALL | {"capacity": 300, "batch": 2, "episodic": False}), "tru"),
    "icm": (("icm", SMALL | {"centre": False}), None),
    "counts": ("counts", None),
}


@pytest.fixture(
    scope="module",
    params=[(a, b, c) for a in TINY_AGENTS for b in BONUSES for c in ("discrete", "continuous")],
    ids="-".join,
)
def run(request):
    agent, name, actions = request.param
    (bonus, memory), continuous = BONUSES[name], actions == "continuous"
    env = probe(continuous=continuous, image=continuous, max_steps=2)
    memory = memory and (memory, {"size": 8})
    agent = (agent, TINY_AGENTS[agent] | {"learning_rate": 1e-2})
    trainer = compiled(make_config(env, agent, bonus, 12_000, memory=memory))
    first = jax.tree.map(np.array, trainer.state)
    return finish(trainer), first


def test_it_learns_to_follow_the_cue(run):
    trainer, first = run
    # A policy that ignores the cue earns 0, and the best one 1.
    assert trainer.final()["return"] > 0.5
    assert not trainer.progress.diverged
    assert all(math.isfinite(value) for value in trainer.final().values())
    before, after = (trainer.experiment.weights(state) for state in (first, trainer.state))
    assert same(before["bonus"], after["bonus"]) == (trainer.config.bonus["name"] == "none")
    assert ("bonus" in trainer.final()) == (trainer.config.bonus["name"] != "none")


def test_what_is_frozen_stays_bit_identical(run):
    trainer, first = run

    def frozen(state):
        parts = ("frozen", "projection", "standardise")
        return [state.agent.standardise, *(getattr(state.bonus, part, None) for part in parts)]

    assert same(frozen(first), frozen(trainer.state))


def test_chunk_sizes_change_nothing(run):
    trainer, first = run
    state, curve = jax.tree.map(np.array, trainer.state), trainer.curve()
    trainer.state, trainer.progress = jax.tree.map(jax.numpy.array, first), type(trainer.progress)()
    assert same(finish(trainer, chunk=1).curve(), curve)
    assert same(trainer.state, state)
