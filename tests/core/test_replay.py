import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rrm.bonuses.visits import Visits
from rrm.core.replay import Replay
from rrm.training.experiment import seed_key
from tests.builders import computed, sequence_of

LENGTH, COLUMNS = 4, 3
empty, add = jax.jit(Replay.empty, static_argnums=1), jax.jit(Replay.add)
sample = jax.jit(Replay.sample, static_argnums=(2, 3))


def rollout(number):
    """Each observation is (its time, its column), and the carry is the time before it."""
    time, column = np.indices((LENGTH, COLUMNS))
    obs = np.stack([time + LENGTH * number, column], -1).astype(np.int32)
    sequence = sequence_of(obs, start=np.zeros((LENGTH, COLUMNS), bool))
    return sequence.replace(agent_carry=np.full(COLUMNS, LENGTH * number), extras=obs[..., 0])


@pytest.mark.parametrize("written", [3, 5, 6, 7, 13])
def test_windows_are_consecutive_and_never_cross_the_write_position(written):
    replay = empty(rollout(0), 5 * LENGTH * COLUMNS)
    for number in range(written):
        replay = add(replay, rollout(number))
    window = jax.device_get(sample(replay, seed_key(0), 200, 3))
    time, column = np.moveaxis(window.steps.obs, -1, 0)
    assert (np.diff(time, axis=0) == 1).all()
    assert (column == column[0]).all()
    assert (window.agent_carry == time[0]).all()
    assert (window.extras == time).all()
    assert set(time[0] // LENGTH) == set(range(max(written - 5, 0), written - 2))
    assert set(column[0]) == set(range(COLUMNS))


def test_what_is_not_yet_written_counts_as_no_transition():
    replay = add(empty(rollout(0), 5 * LENGTH * COLUMNS), rollout(0))
    start = np.asarray(sample(replay, seed_key(0), 5, 2).steps.start)
    assert not start[:LENGTH].any()
    assert start[LENGTH:].all()


def test_images_stay_bytes():
    example = sequence_of(np.zeros((LENGTH, COLUMNS, 2, 2, 3), np.uint8))
    assert empty(example, 120).data.steps.obs.nbytes == 120 * 12


def test_prioritised_draws_follow_their_formula():
    def draw(seen):
        visits = Visits.empty(seen, LENGTH * COLUMNS).add(seen)
        visits = visits.sampled((jnp.array([0, 0]), jnp.array([0, 1])), jnp.array([0.1, 0.5]))
        return visits.draw(seed_key(0), 4000, 1, True)

    _, columns = computed(draw, rollout(0))
    priorities = np.array([0.25 + 0.05, 0.25 + 0.25, 0.5 + 0.5])
    np.testing.assert_allclose(np.bincount(columns) / 4000, priorities / 1.8, atol=0.03)
