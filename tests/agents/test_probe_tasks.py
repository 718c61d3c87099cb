"""Tasks with known answers, for each agent and action type. One run learns all of them."""

import jax
import numpy as np
import pytest

from rrm.training.program import Program
from rrm.training.trainer import Trainer
from tests.builders import finish, make_config, sequence_of
from tests.probes import KINDS, probe

AGENTS = {
    "ppo": {"width": 16, "num_envs": 16, "rollout": 16, "minibatches": 2, "learning_rate": 5e-3},
    "sac": {"width": 16, "rollout": 4, "window": 8, "burn_in": 4, "n_step": 2, "warmup": 0}
    | {"capacity": 5000, "learning_rate": 3e-3, "polyak": 0.1, "learn_temperature": False},
}
GREEDY = {"envs": [{"kind": "recall"}], "steps": 200, "num_envs": 8}


@pytest.fixture(
    scope="module",
    params=[(agent, actions) for agent in AGENTS for actions in ("discrete", "continuous")],
    ids="-".join,
)
def trainers(request):
    agent, actions = request.param
    env = probe(kind="mixed", gamma=0.8, max_steps=5, continuous=actions == "continuous")
    options = (agent, AGENTS[agent])
    config = make_config(env, options, steps=40_000, evaluate=GREEDY)
    program = Program(config)
    # One PPO seed's value strays by several percent, and a processor's rounding decides which way.
    seeds = [Trainer(config.seeded(seed), program) for seed in range(3 if agent == "ppo" else 1)]
    for trainer in seeds:
        trainer.start()
        finish(trainer)
    return seeds


def first_values(trainers):
    """For each trainer, the value of the first step of an episode of each kind."""
    agent, config = trainers[0].parts.agent, trainers[0].config
    action = np.zeros((1, 3, 1)) if config.env["continuous"] else None
    steps = sequence_of(np.eye(4)[None, 1:], action=action).steps

    @jax.jit
    def values(weights):
        carry = agent.initial_carry(3)
        if config.agent["name"] == "ppo":
            return agent.evaluate(weights, carry, steps)[2][:, 0]
        return agent.critics.apply(weights.critics, carry, steps, steps.prev_action[0]).mean((0, 2))

    return np.array([values(agent.weights(trainer.state.agent)) for trainer in trainers])


def test_a_constant_reward_has_its_known_value(trainers):
    values = dict(zip(KINDS, first_values(trainers).mean(0), strict=True))
    assert values["terminated"] == pytest.approx(1 + 0.8 + 0.8**2 + 0.8**3 + 0.8**4, rel=0.1)
    assert values["truncated"] == pytest.approx(1 / (1 - 0.8), rel=0.1)


def test_a_cue_is_remembered(trainers):
    scores = trainers[0].evaluation()[0]
    assert scores["return"] > 0.8
    assert scores["discounted_return"] == pytest.approx(0.8**4 * scores["return"], rel=1e-4)


def test_a_run_without_a_bonus_reports_none(trainers):
    assert "bonus" not in trainers[0].final()
    assert all(np.isfinite(value) for value in trainers[0].final().values())
