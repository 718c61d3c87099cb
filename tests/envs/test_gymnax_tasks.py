"""A gymnax task is what its registration and its spaces say."""

from functools import partial

import gymnasium
import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnax.environments import spaces
from gymnax.environments.bsuite import DeepSea
from gymnax.environments.environment import Environment

import rrm
from rrm.config.components import complete
from rrm.envs.factory import trainable
from rrm.envs.foreign import as_task
from rrm.training.parts import build_task
from tests.builders import wander

KEY = jax.random.key(0)
LAKE = "gymnax:FrozenLake-misc"


@pytest.mark.parametrize(
    ("name", "factory"),
    [
        ("ByKeyword", partial(DeepSea, size=30)),
        ("ByPosition", partial(DeepSea, 30)),
        ("ByLambda", lambda **options: DeepSea(30, **options)),
    ],
)
def test_a_registration_keeps_its_arguments(monkeypatch, name, factory):
    monkeypatch.setitem(gymnax.registration._registry, name, factory)
    monkeypatch.setattr(gymnax, "registered_envs", [name])
    task, params = rrm.envs.make(f"gymnax:{name}")
    assert task.observation_space(params).shape == (30, 30)
    assert (params.max_steps_in_episode, task.num_hidden_states) == (30, 31 * 30)
    if name == "ByKeyword":
        assert rrm.envs.make(f"gymnax:{name}", size=5)[0].num_hidden_states == 6 * 5


@pytest.mark.parametrize(("map_name", "cells"), [("4x4", 16), ("8x8", 64)])
def test_a_discrete_observation_is_one_hot(map_name, cells):
    section = complete("env", {"name": LAKE, "map_name": map_name})
    seen = wander(build_task(section), 12)[0].obs
    numbers = wander(build_task(section | {"discrete_as": "number"}), 12)[0].obs
    assert numbers.max() > 1
    np.testing.assert_array_equal(seen, np.eye(cells)[numbers[..., 0].astype(int)])


class Counter(Environment):
    """It observes 2, as a Box or, if `discrete`, as one of `n` indices."""

    default_params = gymnax.EnvParams(max_steps_in_episode=3)

    def __init__(self, discrete=False, n=3):
        self.space = spaces.Discrete(n) if discrete else spaces.Box(0, n, ())

    def reset_env(self, key, params):
        return jnp.int32(2), ()

    def step_env(self, key, state, action, params):
        return jnp.int32(2), (), 0.0, False, {}

    def action_space(self, params):
        return spaces.Discrete(2)

    def observation_space(self, params):
        return self.space


@pytest.mark.parametrize(
    ("space", "seen"),
    [
        (spaces.Discrete(4), [0, 0, 1, 0]),
        (gymnasium.spaces.Discrete(3, start=1), [0, 1, 0]),
        (spaces.Discrete(2), [np.nan, np.nan]),
        (spaces.Box(0, 3, ()), [2]),
    ],
)
def test_any_environment_is_read_as_it_declares(space, seen):
    env = Counter()
    env.space = space
    np.testing.assert_array_equal(trainable(as_task(env)).reset(KEY)[0], seen)


def test_a_stored_run_from_before_the_option_reads_a_number():
    given = {"name": f"{__name__}:Counter", "discrete": True, "n": 5}
    stored = given | {"gamma": 0.99, "repeat": 1, "max_steps_in_episode": 3}
    assert build_task(stored).reset(KEY)[0].tolist() == [2]
    # The same options, written today.
    assert build_task(complete("env", stored)).reset(KEY)[0].tolist() == [0, 0, 1, 0, 0]
    assert rrm.envs.make(**stored)[0].reset(KEY)[0].tolist() == [0, 0, 1, 0, 0]


def test_other_tasks_have_the_settings_that_they_had():
    published = {"name": "gymnax:DeepSea-bsuite", "size": 12}
    assert "discrete_as" not in complete("env", published)
    assert complete("env", {"name": LAKE})["discrete_as"] == "one-hot"
