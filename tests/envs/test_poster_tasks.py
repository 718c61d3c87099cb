import jax
import jax.numpy as jnp
import numpy as np
import pytest
from popgym.envs.position_only_cartpole import PositionOnlyCartPoleHard
from popgym.envs.velocity_only_cartpole import VelocityOnlyCartPoleHard

import rrm
from rrm.envs.pocket_cube import MOVES, NUM_TURNS, SOLVED, CubeState, is_solved
from rrm.envs.stacking import AdaptiveStack, FrameStack, pop_and_push
from rrm.envs.tmaze import CORRIDOR, CUE_UP, DOWN, JUNCTION, LEFT, RIGHT, UP
from tests.builders import assert_close, same, wander

KEY = jax.random.key(0)


def play_tmaze(actions, **options):
    """With the cue up: what is seen, and the last reward, termination and truncation."""
    env, params = rrm.envs.make("tmaze", length=4, **options)
    state = env.begin(KEY).replace(cue_up=jnp.bool_(True))
    seen = [int(env.view(state).argmax())]
    for action in actions:
        obs, state, reward, ended, _ = env.step_env(KEY, state, action, params)
        seen.append(int(obs.argmax()))
    return seen, (reward, ended, env.is_truncated(state, params))


@pytest.mark.parametrize(("turn", "reward"), [(UP, 1), (RIGHT, 1), (DOWN, -1), (LEFT, -1)])
def test_the_passive_maze_carries_the_agent_forward(turn, reward):
    seen, outcome = play_tmaze([LEFT, DOWN, UP, turn])
    assert seen[:4] == [CUE_UP, CORRIDOR, CORRIDOR, JUNCTION]
    assert outcome == (reward, True, False)


def test_the_active_maze_needs_a_step_back_and_has_one_to_spare():
    seen, outcome = play_tmaze([LEFT, RIGHT, RIGHT, RIGHT, UP], active=True)
    assert seen[:5] == [CORRIDOR, CUE_UP, CORRIDOR, CORRIDOR, JUNCTION]
    assert outcome == (1, True, False)
    assert play_tmaze([RIGHT] * 6, active=True)[1] == (0, False, True)


def test_the_continual_maze_never_ends_and_draws_new_cues():
    arrivals, _ = wander(rrm.envs.make("tmaze", length=3, continual=True)[0], 91, num_envs=1)
    assert not arrivals.last.any()
    assert np.abs(arrivals.reward).ravel()[1:].tolist() == [0, 0, 1] * 30
    assert set(arrivals.obs[::3, 0].argmax(-1)) == {2, 3}


def test_random_lengths_run_from_two_to_the_longest():
    env, _ = rrm.envs.make("tmaze", length=5, random_length=True)
    assert set(jax.vmap(env.begin)(jax.random.split(KEY, 100)).length.tolist()) == {2, 3, 4, 5}


@pytest.mark.parametrize(("slot", "kept"), [(0, [2, 3, 9]), (1, [1, 3, 9]), (2, [1, 2, 9])])
def test_popping_keeps_the_order(slot, kept):
    assert pop_and_push(jnp.array([1, 2, 3]), slot, jnp.array(9)).tolist() == kept


@pytest.mark.parametrize("name", ["tmaze", "pointmaze"])
def test_always_popping_the_oldest_slot_is_a_frame_stack(name):
    env, params = rrm.envs.make(name, repeat=2)
    keys = jax.random.split(KEY, 7)
    actions = jax.vmap(env.action_space(params).sample)(keys)

    def observations(task, actions):
        def step(state, inputs):
            obs, state, *_ = task.step_env(inputs[0], state, inputs[1], params)
            return state, obs

        first, state = task.reset_env(KEY, params)
        return np.concatenate([first[None], jax.lax.scan(step, state, (keys, actions))[1]])

    plain, frames = observations(env, actions), observations(FrameStack(env, 3), actions)
    assert same(frames, observations(AdaptiveStack(env, 3), (actions, jnp.zeros(7, int))))
    assert same(frames, plain[np.maximum(np.arange(8)[:, None] + np.arange(-2, 1), 0)])


@pytest.mark.parametrize(
    ("name", "theirs", "shown"),
    [
        ("cartpole-position", PositionOnlyCartPoleHard, [0, 2]),
        ("cartpole-velocity", VelocityOnlyCartPoleHard, [1, 3]),
    ],
)
def test_the_cartpoles_follow_popgym_from_the_same_state(name, theirs, shown):
    (env, params), reference = rrm.envs.make(name), theirs()
    obs, state = env.reset(KEY, params)
    reference.reset(seed=0)
    body = state.body
    reference.state = np.array([body.x, body.x_dot, body.theta, body.theta_dot], float)
    assert_close(obs, np.append(reference.state[shown], [0, 0]), 1e-7)
    assert params.max_steps_in_episode == reference.max_episode_length

    step, fell = jax.jit(lambda state, action: env.step_env(KEY, state, action, params)), False
    actions = iter(np.random.RandomState(0).randint(2, size=200))
    while not fell:
        action = int(next(actions))
        expected, expected_reward, fell, *_ = reference.step(action)
        obs, state, reward, ended, _ = step(state, action)
        assert_close(obs, np.append(expected, np.eye(2)[action]))
        assert (reward, ended) == (pytest.approx(expected_reward), fell)


def order(*moves):
    stickers, count = np.arange(24), 0
    while count == 0 or (stickers != np.arange(24)).any():
        for move in moves:
            stickers = stickers[MOVES[move]]
        count += 1
    return count


def test_cube_moves_have_their_known_orders():
    right, up = 4, 8
    assert {order(move) for move in range(16)} == {4}
    assert {order(move, move + 1) for move in range(0, 16, 2)} == {1}
    assert order(right, up) == 15
    assert order(right, up, right + 1, up + 1) == 6


def test_cube_positions_by_distance_are_the_published_ones():
    # Turning only front, right and up fixes one corner, which counts positions up to rotation.
    seen = frontier = {tuple(SOLVED)}
    counts = []
    for _ in range(6):
        moved = np.array(list(frontier))[:, MOVES[[0, 1, 4, 5, 8, 9]]].reshape(-1, 24)
        frontier = set(map(tuple, moved.tolist())) - seen
        seen = seen | frontier
        counts.append(len(frontier))
    assert counts == [6, 27, 120, 534, 2256, 8969]


def test_the_camera_shows_each_neighbour_and_solving_pays():
    env, params = rrm.envs.make("pocket-cube")
    assert [set(SOLVED[move][:4]) for move in MOVES[NUM_TURNS:]] == [{2}, {3}, {4}, {5}]
    twisted = CubeState(jnp.int32(0), jnp.asarray(SOLVED[MOVES[4]]))
    assert twisted.stickers[:4].tolist() == [0, 5, 0, 5]  # R brings the down face to the front
    assert env.step_env(KEY, twisted, 5, params)[2:4] == (1, True)
    assert env.step_env(KEY, twisted, 4, params)[2:4] == (0, False)


def test_a_scramble_is_never_solved():
    env, _ = rrm.envs.make("pocket-cube", scramble=2)
    stickers = jax.jit(jax.vmap(env.begin))(jax.random.split(KEY, 300)).stickers
    assert not jax.vmap(is_solved)(stickers).any()
