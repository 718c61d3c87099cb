import jax.numpy as jnp
import numpy as np
import pytest

from rrm.core.types import at_time
from rrm.envs.batch import Facts
from rrm.training.program import Program
from rrm.training.tally import Tally, means
from tests.builders import TINY_AGENTS, make_config, sequence_of


def test_returns_and_coverage_by_hand_across_two_rollouts():
    start = np.array([1, 0, 0, 0, 1, 0, 1, 0], bool)[:, None]
    reward = np.array([0.0, 1, 0, 2, 0, 5, 0, 100])[:, None]
    hidden = jnp.array([0, 1, 0, 2, 0, 0, 3, 4])[:, None]
    data = (sequence_of(np.zeros((8, 1, 1)), start, reward=reward).steps, Facts(reward, hidden, {}))
    tally, first = Tally.empty(1, 9, False).add(*at_time(data, slice(3)))
    tally, second = tally.add(*at_time(data, slice(3, None)))
    assert means({name: float(first[name] + second[name]) for name in first}) == pytest.approx(
        {
            "episodes": 2,
            "return": (3 + 5) / 2,
            "discounted_return": (1 + 0.81 * 2 + 5) / 2,
            "episode_length": 2,
            "episode_coverage": (3 + 1) / 2,
            "reward_per_step": 108 / 5,
        }
    )
    assert tally.visited["coverage"].sum() == 5


def test_seeds_lengths_and_sweep_points_share_one_program():
    def program(seed, steps, **changes):
        agent, bonus = ("ppo", TINY_AGENTS["ppo"] | changes), ("counts", {"scale": seed})
        program = Program(make_config("clock", agent, bonus, steps, seed))
        return program.chunk.traced.lower().as_text()

    assert program(1, 600) == program(2, 10**9, learning_rate=0.1, entropy=0.3)
    assert program(1, 600) != program(1, 600, epochs=2)
