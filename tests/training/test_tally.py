import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rrm.core.first_visits import first_visits, no_visits
from rrm.core.types import at_time
from rrm.envs.batch import Facts
from rrm.training.program import Program
from rrm.training.progress import Progress, flushes
from rrm.training.sums import BEGUN, means
from rrm.training.tally import Tally
from tests.builders import TINY_AGENTS, computed, make_config, sequence_of


def test_returns_and_coverage_by_hand_across_two_rollouts():
    start = np.array([1, 0, 0, 0, 1, 0, 1, 0], bool)[:, None]
    reward = np.array([0.0, 1, 0, 2, 0, 5, 0, 100])[:, None]
    hidden = np.array([0, 1, 0, 2, 0, 0, 3, 4])[:, None]
    data = (sequence_of(np.zeros((8, 1, 1)), start, reward=reward).steps, Facts(reward, hidden, {}))

    def add_both(data):
        tally, first = Tally.empty(1, 9, False).add(*at_time(data, slice(3)))
        return first, *tally.add(*at_time(data, slice(3, None)))

    first, tally, second = computed(add_both, data)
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


@pytest.mark.parametrize("length", [100, 300])
def test_first_visits_equal_a_set_that_each_episode_empties(length):
    random = np.random.default_rng(0)
    episodes = 1 + (random.random((2 * length, 3)) < 0.01).cumsum(0)
    places, table, found = random.integers(40, size=episodes.shape), no_visits(3, 40), []
    for half in (slice(length), slice(length, None)):
        first, table = jax.jit(first_visits)(table, episodes[half], places[half])
        found += first.tolist()
    seen = set()
    for (time, column), place in np.ndenumerate(places):
        visit = (column, episodes[time, column], place)
        assert found[time][column] == (visit not in seen)
        seen.add(visit)


def progress_of(start, reward, length):
    """A point for each `length` steps of a stream [T, B]."""
    steps = sequence_of(np.zeros((*start.shape, 1)), start, reward=reward).steps
    data = (steps, Facts(reward, np.zeros(start.shape, int), {}))
    tally, progress, add = Tally.empty(start.shape[1], 0, False), Progress(), jax.jit(Tally.add)
    for first in range(0, len(start), length):
        rollout = jax.tree.map(lambda x, at=first: np.asarray(x)[at : at + length], data)
        tally, sums = add(tally, *rollout, np.zeros(start.shape[1]))
        progress.add(flushes({name: np.asarray(x)[None] for name, x in sums.items()})[0])
        progress.close_point((first + length) * start.shape[1], {})
    assert sum(point["sums"][BEGUN] for point in progress.points) == start.sum()
    return progress


def test_an_episode_counts_where_it_began_and_unsettled_points_are_empty():
    start = np.array([1, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0], bool)[:, None]
    reward = np.array([0.0, -1, 0, 0, 3, 0, 5, 0, 7, 0, 0, 0, 0, 0, 9])[:, None]
    progress = progress_of(start, reward, 3)
    returns = [row["return"] for row in progress.curve()]
    assert returns == pytest.approx([2, 5, 7, np.nan, np.nan], nan_ok=True)
    assert progress.final()["steps_to_first_reward"] == 4
    assert np.isnan(progress_of(start, -abs(reward), 3).final()["steps_to_first_reward"])


def test_a_fixed_policys_curve_is_flat():
    """A fifth of its episodes win after 5 to 20 steps, and the others time out after 50."""
    random, (length, envs) = np.random.default_rng(0), (400, 512)
    start, reward = np.zeros((length + 51, envs), bool), np.zeros((length + 51, envs))
    for env in range(envs):
        time = 0
        while time < length:
            wins = random.random() < 0.2
            start[time, env] = True
            time += random.integers(5, 21) if wins else 50
            reward[time - 1, env] = wins
        start[time, env] = True
    progress = progress_of(start[:length], reward[:length], 10)
    rows = [row for row in progress.curve() if row["episodes"]]
    assert len(rows) > 25
    assert all(abs(x["return"] - 0.2) < 4 * 0.4 / x["episodes"] ** 0.5 for x in rows)
    assert progress.final()["return"] == pytest.approx(0.2, abs=0.05)


def test_seeds_lengths_and_sweep_points_share_one_program():
    def program(seed, steps, **changes):
        agent, bonus = ("ppo", TINY_AGENTS["ppo"] | changes), ("counts", {"scale": seed})
        program = Program(make_config("clock", agent, bonus, steps, seed))
        return program.chunk.traced.lower().as_text()

    first = program(1, 600)
    assert first == program(2, 10**9, learning_rate=0.1, entropy=0.3)
    assert first != program(1, 600, epochs=2)


def test_memory_is_linear_in_the_rollout():
    def scratch(length):
        arrivals = jax.ShapeDtypeStruct((length, 8), jnp.int32)
        compiled = jax.jit(first_visits).lower(no_visits(8, 40), arrivals, arrivals).compile()
        return compiled.memory_analysis().temp_size_in_bytes

    assert scratch(32_768) <= 10 * scratch(3_277) < 20 * 2**20
