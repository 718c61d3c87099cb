import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrm
from rrm.envs import my_way_home, pointmaze, raycast
from rrm.envs.floor_plans import path_lengths
from rrm.envs.my_way_home import MyWayHomeState
from rrm.envs.pointmaze import PointMazeState
from tests.builders import assert_close

KEY = jax.random.key(0)
MAZE, _ = rrm.envs.make("pointmaze")
HOME, _ = rrm.envs.make("my-way-home")
roll, walk = jax.jit(MAZE.advance), jax.jit(HOME.advance)
look = jax.jit(HOME.view)
cast = jax.jit(lambda origin, rays: raycast.cast(HOME.grid, origin, rays))


def ball(position, velocity=(0, 0), goal=(10.5, 7.5)):
    return PointMazeState(jnp.int32(0), *(jnp.array(x, float) for x in (position, velocity, goal)))


def player(x, y, degrees):
    return MyWayHomeState(jnp.int32(0), jnp.array([x, y]), jnp.float32(math.radians(degrees)))


def test_velocity_is_updated_first_and_clipped():
    state = roll(KEY, ball((1.5, 1.5), (4.5, 0)), jnp.array([3.0, -0.5]))[0]
    assert_close((state.velocity, state.position), (np.array([5, -0.5]), np.array([1.55, 1.495])))


def test_the_ball_slides_along_a_wall():
    state = roll(KEY, ball((2.5, 1.11), (5, -5)), jnp.zeros(2))[0]
    assert_close((state.position, state.velocity), (np.array([2.55, 1.11]), np.array([5, 0])))


@pytest.mark.parametrize(("x", "reached"), [(2.1, True), (2.0, False)])
def test_the_goal_pays_within_its_radius(x, reached):
    assert roll(KEY, ball((x, 1.5), goal=(2.5, 1.5)), jnp.zeros(2))[1:] == (reached, reached)


def test_the_ball_never_overlaps_a_wall():
    def run(key):
        pushes = jnp.sign(jax.random.normal(key, (60, 2))).repeat(25, 0)

        def step(state, push):
            state = MAZE.advance(key, state, push)[0]
            return state, state.position

        return jax.lax.scan(step, MAZE.begin(key), pushes)[1]

    positions = np.asarray(jax.jit(jax.vmap(run))(jax.random.split(KEY, 16))).reshape(-1, 2)
    centres = np.argwhere(MAZE.walls)[:, ::-1] + 0.5
    gaps = np.linalg.norm(np.maximum(np.abs(positions[:, None] - centres) - 0.5, 0), axis=-1)
    assert 0.1 - 1e-4 < gaps.min() < 0.11
    assert len(np.unique(positions.astype(int), axis=0)) > 20


def test_goals_are_at_least_half_the_longest_path_away():
    maze, _ = rrm.envs.make("pointmaze", layout="u")
    states = jax.jit(jax.vmap(maze.begin))(jax.random.split(KEY, 200))
    assert set(map(tuple, states.goal.astype(int).tolist())) == {(3, 2), (3, 3), (2, 3), (1, 3)}
    assert 0.2 < np.abs(states.position - 1.5).max() <= 0.25


def test_the_crop_shows_walls_and_a_near_goal():
    image = np.asarray(MAZE.view(ball((1.5, 1.5), goal=(2.5, 1.5))))
    assert image.shape == (10, 10, 3)
    assert (image[:3] == pointmaze.WALL).all()
    assert (image[:, :3] == pointmaze.WALL).all()
    assert (image[4:6, 7:9] == pointmaze.GOAL).all()
    assert not (np.asarray(MAZE.view(ball((1.5, 1.5)))) == pointmaze.GOAL).all(-1).any()


def test_every_spawn_is_connected_to_the_goal():
    reachable = path_lengths(HOME.grid, (28, 16))
    assert len(reachable) == HOME.num_hidden_states == 8 * 25 + 24 + 20 + 16 + 15
    assert len({tuple(cell) for cell in my_way_home.SPAWN_CELLS} & set(reachable)) == 17


@given(st.sampled_from(my_way_home.SPAWN_CELLS.tolist()), st.floats(0.01, 6.28))
def test_a_ray_stops_where_fine_marching_does(cell, angle):
    origin, ray = np.array(cell) + np.array([0.37, 0.61]), np.array([np.cos(angle), np.sin(angle)])
    distances = np.arange(0, 40, 0.001)
    x, y = np.clip(origin + distances[:, None] * ray, 0, [31, 27]).astype(int).T
    first = np.argmax(HOME.grid[y, x] > 0)
    depth, wall = cast(origin, ray[:, None])
    assert depth[0] == pytest.approx(distances[first], abs=0.002)
    assert wall[0] == HOME.grid[y[first], x[first]]


def test_a_flat_wall_is_as_high_as_its_depth_says():
    # The top-left room's north wall, from 2 cells: half of the image's height, in every column.
    image = np.asarray(look(player(10.5, 3.0, -90)))
    wall = (my_way_home.PALETTE[2] / (1 + 2 * raycast.FOG)).astype(int)
    assert np.abs(image[16:48].astype(int) - wall).max() <= 1
    assert (image[:16] == raycast.CEILING).all()
    assert (image[48:] == raycast.FLOOR).all()


@pytest.mark.parametrize(
    ("state", "visible"),
    [
        (player(28.5, 12.5, 90), True),
        (player(28.5, 12.5, -90), False),
        (player(17.5, 12.5, 20), False),
    ],
)
def test_the_goal_shows_unless_it_is_behind_or_hidden(state, visible):
    assert (np.asarray(look(state)) == raycast.SPRITE).all(-1).any() == visible


def test_turning_right_moves_the_scene_left():
    sprite = (np.asarray(look(walk(KEY, player(28.5, 12.5, 90), 1)[0])) == raycast.SPRITE).all(-1)
    assert np.flatnonzero(sprite.any(0)).max() < 32


def test_walking_costs_a_little_and_home_pays():
    state, reward, ended = walk(KEY, player(28.5, 15.9, 90), my_way_home.FORWARD)
    assert_close((state.position, reward, ended), (np.array([28.5, 16.05]), -0.0001, False), 1e-5)
    assert_close(walk(KEY, state, my_way_home.FORWARD)[1:], (0.9999, True), 1e-5)


def test_my_way_home_options():
    env, params = rrm.envs.make("my-way-home", width=16, height=4, backward=False, colorless=True)
    assert env.reset(KEY, params)[0].shape == (4, 16, 3)
    assert (env.num_actions, env.grid.max(), params.max_steps_in_episode) == (3, 1, 2100)
