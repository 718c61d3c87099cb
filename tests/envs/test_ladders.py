"""Generated mazes, far starts, and the rungs that use them."""

import re

import jax
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrm
from rrm.config.errors import UserError
from rrm.envs.floor_plans import carve, path_lengths
from rrm.pipeline.single import configure

KEYS = jax.random.split(jax.random.key(0), 300)


@given(st.integers(2, 9), st.integers(0, 1000))
def test_a_carved_maze_is_closed_and_connected_with_the_loops_that_it_should_have(rooms, seed):
    walls = carve(rooms, seed)
    assert all(edge.all() for edge in (walls[0], walls[-1], walls[:, 0], walls[:, -1]))
    assert not walls[1::2, 1::2].any()
    assert len(path_lengths(walls, (1, 1))) == (walls == 0).sum()
    # A tree over r² rooms has r² − 1 doors, and leaves (r − 1)² of the walls between rooms.
    assert (walls == 0).sum() == 2 * rooms**2 - 1 + round(0.15 * (rooms - 1) ** 2)


def test_a_layout_seed_gives_one_maze():
    assert (carve(6, 0) == carve(6, 0)).all()
    assert (carve(6, 0) != carve(6, 1)).any()


def test_goals_are_as_far_as_asked():
    maze, _ = rrm.envs.make("pointmaze", layout="u", far=0.8)
    goals = jax.vmap(maze.begin)(KEYS).goal.astype(int)
    assert set(map(tuple, goals.tolist())) == {(2, 3), (1, 3)}  # 5 and 6 moves, of at most 6


def test_starts_are_as_far_as_asked():
    home, _ = rrm.envs.make("my-way-home", nearest=7)
    starts = set(map(tuple, jax.vmap(home.begin)(KEYS).position.astype(int).tolist()))
    assert len(starts) == 16
    assert (28, 10) not in starts  # straight up the corridor from the goal, 6 cells away
    with pytest.raises(UserError, match=r"nearest: should be at most \d+"):
        rrm.envs.make("my-way-home", nearest=99)


def test_a_rung_wins_over_the_scale_and_loses_to_the_command_line(study):
    def clock(**arguments):
        config = configure("clock", "ppo", **arguments)
        return config.rung, config.env["horizon"], config.env["modulus"]

    assert clock() == clock(rung=0) == (0, 6, 3)
    assert clock(rung=1) == clock(set=["rung=1"]) == (1, 40, 81)
    assert clock(rung=2, set=["env.modulus=7"]) == (2, 48, 7)


def test_a_panel_varies_the_rung_like_any_option(study):
    panel = {"envs": "my-way-home", "methods": "ppo", "vary": {"rung": [0, 2]}}
    study.set("scales/smoke/panels/climb/home", panel)
    found = [(cell.point, cell.config.env["nearest"]) for cell in study.conditions(groups="climb")]
    assert found == [({"rung": 0}, 0), ({"rung": 2}, 30)]


def test_a_mistake_in_a_rung_is_named_though_no_run_uses_it(study):
    study.replace("{nearest: 7}", "{neerest: 7}")
    message = "envs.my-way-home.ladder.0.neerest: unknown key. Did you mean 'nearest'"
    with pytest.raises(UserError, match=re.escape(message)):
        configure("clock", "ppo")
