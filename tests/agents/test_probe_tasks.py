"""Tasks with known answers, for each agent and action type."""

import jax
import pytest

from rrm.core.types import at_time
from rrm.training.program import Program
from rrm.training.trainer import Trainer
from tests.builders import finish, make_config, trained, wander
from tests.probes import probe

AGENTS = {
    "ppo": {"width": 16, "num_envs": 16, "rollout": 16, "minibatches": 2, "learning_rate": 5e-3},
    "sac": {"width": 16, "rollout": 4, "window": 8, "burn_in": 4, "n_step": 2, "warmup": 0}
    | {"capacity": 5000, "learning_rate": 3e-3, "polyak": 0.1},
}
GREEDY = {"envs": [{}], "steps": 200, "num_envs": 8}
pytestmark = [
    pytest.mark.parametrize("agent", AGENTS),
    pytest.mark.parametrize("continuous", [0, 1]),
]


def first_value(trainer):
    agent = trainer.parts.agent
    weights, carry = agent.weights(trainer.state.agent), agent.initial_carry(8)
    steps = at_time(wander(trainer.parts.task, 1)[0], slice(1))
    if trainer.config.agent["name"] == "ppo":
        return jax.jit(agent.evaluate)(weights, carry, steps)[2].mean()
    return jax.jit(agent.critics.apply)(weights.critics, carry, steps, steps.prev_action[0]).mean()


@pytest.mark.parametrize(("kind", "value"), [("terminated", 1 + 0.8 + 0.64), ("truncated", 5)])
@pytest.mark.one_in(6)
def test_a_constant_reward_has_its_known_value(agent, continuous, kind, value):
    env = probe(kind=kind, gamma=0.8, continuous=bool(continuous))
    options = AGENTS[agent] | (
        {"temperature": 1e-4, "learn_temperature": False} if agent == "sac" else {}
    )
    config = make_config(env, (agent, options), steps=30_000, optimise="light")
    program, values = Program(config), []
    # One PPO seed's value strays by up to 11%, and a processor's rounding decides which way.
    for seed in range(6 if agent == "ppo" else 1):
        trainer = Trainer(config.seeded(seed), program)
        trainer.start()
        values.append(first_value(finish(trainer)))
        assert trainer.final()["discounted_return"] == pytest.approx(2.44)
    assert sum(values) / len(values) == pytest.approx(value, rel=0.1)


@pytest.mark.one_in(3)
def test_a_cue_is_remembered(agent, continuous):
    env = probe(kind="recall", continuous=bool(continuous), max_steps=5)
    config = make_config(
        env, (agent, AGENTS[agent]), steps=40_000, optimise="light", evaluate=GREEDY
    )
    assert trained(config).evaluation()[0]["return"] > 0.8
