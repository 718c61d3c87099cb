"""The poster's central result, on the passive T-maze of length 6 with 2 slots."""

import pytest

from tests.builders import make_config, trained

GREEDY = {"envs": [{}], "steps": 600, "num_envs": 16}


def greedy(config):
    trainer = trained(config)
    return trainer.evaluation()[0], trainer.final()


@pytest.mark.parametrize(
    ("stack", "expected", "margin"), [("adaptive", 1 / 6, 1e-6), ("frame", 0, 0.02)]
)
def test_q_learning_on_the_continual_maze(stack, expected, margin):
    env = ("tmaze", {"length": 6, "continual": True})
    config = make_config(env, "q", steps=10**6, optimise="light", stack=stack, evaluate=GREEDY)
    scores, final = greedy(config)
    assert scores["reward_per_step"] == pytest.approx(expected, abs=margin)
    assert final["overflow"] == 0
    if stack == "frame":
        # Two first stacks and seven pairs. The cue is held at cells 0 and 1 of 6.
        assert final["distinct_stacks"] == 8
        assert final["cue_missing"] == pytest.approx(4 / 6, abs=0.01)


@pytest.mark.parametrize(
    ("stack", "reader", "width", "steps", "expected"),
    [
        ("adaptive", "mlp", 32, 100_000, 1),
        ("adaptive", "lstm", 32, 100_000, 1),
        ("adaptive", "transformer", 16, 60_000, 1),
        ("frame", "mlp", 32, 100_000, 0),
    ],
)
def test_ppo_on_the_episodic_maze(stack, reader, width, steps, expected):
    agent = ("ppo", {"width": width, "rollout": 32, "learning_rate": 2e-3})
    env, stack = ("tmaze", {"length": 6}), (stack, {"reader": reader})
    config = make_config(env, agent, steps=steps, stack=stack, evaluate=GREEDY)
    assert greedy(config)[0]["return"] == pytest.approx(expected, abs=0.1)
