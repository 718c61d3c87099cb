"""Other packages' tasks in rrm, and rrm's tasks and stacks in other packages."""

import sys

import gymnax
import jax
import numpy as np
import pytest
import xminigrid
from gymnax.wrappers.purerl import LogWrapper

import rrm
from rrm.config.errors import UserError
from tests.builders import assert_close, computed, wander

KEY = jax.random.key(0)
DOOR_KEY = "xminigrid:MiniGrid-DoorKey-5x5"


def test_a_constructors_argument_is_an_option_and_sets_the_time_limit():
    task, params = rrm.envs.make("gymnax:DeepSea-bsuite", size=12)
    arrivals, facts = wander(task, 26)
    assert (params.max_steps_in_episode, arrivals.obs.shape[2:]) == (12, (12, 12))
    assert np.flatnonzero(arrivals.last[:, 0]).tolist() == [12, 25]
    cells = arrivals.obs.reshape(26, 8, -1).argmax(-1)
    assert (facts.hidden == cells)[~arrivals.last].all()
    assert facts.hidden.max() < task.num_hidden_states
    limited = rrm.envs.make("gymnax:DeepSea-bsuite", size=12, max_steps_in_episode=5)[1]
    assert limited.max_steps_in_episode == 5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gymnax:DeepSea-bsuite", {"size": 0}, "size: should be greater"),
        ("gymnax:DeepSea-bsuite", {"sise": 4}, "Did you mean 'size'"),
        ("gymnax:Snake-misc", {"height": 1}, "at least 2x2"),
        (DOOR_KEY, {"view_size": 4}, "view_size is odd"),
        (DOOR_KEY, {"width": 4}, "start at 5"),
        ("xminigrid:DoorKey-8x8", {}, "Did you mean 'MiniGrid-DoorKey-8x8'"),
    ],
)
def test_a_bad_option_names_its_cause(name, options, message):
    with pytest.raises(UserError, match=message):
        rrm.envs.make(name, **options)


def test_without_xminigrid_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "xminigrid", None)
    monkeypatch.delitem(sys.modules, "rrm.envs.xminigrid", raising=False)
    with pytest.raises(UserError, match="Install rrm's minigrid extra"):
        rrm.envs.make("xminigrid:MiniGrid-NeverLoaded")


def test_minigrid_plays_as_its_package_does():
    (ours, params), (theirs, own) = rrm.envs.make(DOOR_KEY), xminigrid.make(DOOR_KEY[10:])
    actions = np.random.default_rng(0).integers(6, size=(250, 64))

    def play(key, actions):
        def step(now, action):
            obs, state, reward, ended, _ = ours.step_env(key, now[0], action, params)
            other = theirs.step(own, now[1], action)
            done = ended | ours.is_truncated(state, params)
            tiles = obs.reshape(7, 7, 2, 4) @ np.array([1, 2, 4, 8])
            pair = (tiles, reward, done), (other.observation, other.reward, other.last())
            return (state, other), (*pair, ours.hidden_state(state) % 6)

        return jax.lax.scan(step, (ours.begin(key), theirs.reset(own, key)), actions)[1]

    found, expected, stage = computed(jax.vmap(play, (0, 1)), jax.random.split(KEY, 64), actions)
    assert_close(found, jax.tree.map(np.float32, expected))
    assert found[1].any()
    # Odd while the door is locked, and from 4 with the key in hand.
    assert set(np.unique(stage)) == {0, 1, 4, 5}
    assert not np.any(stage[found[1] > 0] % 2)


def test_a_minigrid_keeps_the_contract_and_its_time_limit_follows_its_size():
    task, params = rrm.envs.make(DOOR_KEY, height=9, width=9, view_size=5)
    rrm.testing.check_env(task)
    assert params.max_steps_in_episode == 810


@pytest.mark.parametrize(("stack", "action"), [("FrameStack", 1), ("AdaptiveStack", (1, 1))])
def test_a_stack_wraps_a_plain_gymnax_environment(stack, action):
    env, params = gymnax.make("CartPole-v1")
    params, stacked = params.replace(force_mag=3.0), getattr(rrm.envs, stack)(env, 2)
    (obs, state), (held, outer) = env.reset(KEY, params), stacked.reset(KEY, params)
    seen = [obs]
    for _ in range(2):
        obs, state, *_ = env.step(KEY, state, 1, params)
        held, outer, *_ = stacked.step(KEY, outer, action, params)
        seen.append(obs)
    assert_close(held, np.stack([seen[stack == "FrameStack"], seen[2]]))


def test_a_stack_refuses_a_wrapper_that_it_would_bypass():
    with pytest.raises(UserError, match="outermost"):
        rrm.envs.FrameStack(LogWrapper(gymnax.make("CartPole-v1")[0]), 2)


def test_a_single_done_holds_for_either_end():
    for name, options in (
        ("clock", {"horizon": 1, "modulus": 3}),
        ("rocksample", {"max_steps": 1}),
    ):
        env, params = rrm.envs.make(name, **options)
        _, _, _, done, info = rrm.envs.SingleDone(env).step(KEY, env.reset(KEY)[1], 0, params)
        assert (done, info["terminated"]) == (True, name == "clock")
