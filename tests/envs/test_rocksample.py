import jax
import jax.numpy as jnp
import numpy as np
import pytest

import rrm
from rrm.envs.rocksample import EAST, FIRST_CHECK, NORTH, SAMPLE, SOUTH, WEST

ENV, PARAMS = rrm.envs.make("rocksample")
KEY = jax.random.key(0)
step = jax.jit(lambda key, state, action: ENV.step_env(key, state, action, PARAMS)[:4])


def at(row, column, good=True):
    state = ENV.begin(KEY)
    return state.replace(row=jnp.int32(row), column=jnp.int32(column), good=jnp.full(11, good))


@pytest.mark.parametrize(
    ("start", "action", "end"),
    [
        ((3, 3), NORTH, (2, 3)),
        ((3, 3), EAST, (3, 4)),
        ((10, 0), SOUTH, (10, 0)),
        ((3, 0), WEST, (3, 0)),
    ],
)
def test_moves_stop_at_the_edges(start, action, end):
    obs, _, reward, ended = step(KEY, at(*start), action)
    assert np.flatnonzero(obs).tolist() == [end[0], 11 + end[1]]
    assert (reward, ended) == (0, False)


def test_the_last_column_pays_and_ends():
    assert step(KEY, at(4, 9), EAST)[2:] == (10, True)


def test_a_good_rock_pays_once_and_then_costs():
    _, state, first, _ = step(KEY, at(ENV.rock_rows[2], ENV.rock_columns[2]), SAMPLE)
    assert (first, step(KEY, state, SAMPLE)[2], state.good.sum()) == (10, -10, 10)
    rocks = set(zip(ENV.rock_rows, ENV.rock_columns, strict=True))
    bare = next(cell for cell in np.ndindex(11, 10) if cell not in rocks)
    assert step(KEY, at(*bare), SAMPLE)[2] == 0
    assert len(rocks) == 11


@pytest.mark.parametrize("good", [True, False])
def test_a_check_is_right_by_its_distance(good):
    distance = np.hypot(ENV.rock_rows[0] - 5, ENV.rock_columns[0] - 1)
    keys = jax.random.split(KEY, 20_000)
    readings = jax.vmap(step, (0, None, None))(keys, at(5, 1, good), FIRST_CHECK)[0][:, 22:]
    assert not readings[:, 1:].any()
    right = (readings[:, 0] == (1 if good else -1)).mean()
    assert right == pytest.approx((1 + 2 ** (-distance / 20)) / 2, abs=0.01)


def test_starts_are_uniform_outside_the_last_column():
    states = jax.jit(jax.vmap(ENV.begin))(jax.random.split(KEY, 5000))
    cells = set(zip(states.row.tolist(), states.column.tolist(), strict=True))
    assert cells == set(np.ndindex(11, 10))
    assert states.good.mean() == pytest.approx(0.5, abs=0.01)
    assert ENV.rock_columns.max() < 10
