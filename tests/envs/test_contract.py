import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnax.environments.environment import Environment

import rrm
from rrm.config import registry
from rrm.config.errors import UserError
from rrm.envs.batch import EnvBatch
from rrm.pictures.frame import portrait
from rrm.testing import check_env
from rrm.training.experiment import seed_key
from rrm.training.parts import build_task
from tests.builders import section, wander
from tests.probes import probe


@pytest.mark.parametrize("name", registry.BUILT_IN["env"])
def test_every_task_keeps_the_contract_and_draws_itself(name):
    env, params = rrm.envs.make(name)
    assert isinstance(env, Environment)
    check_env(env, steps=50)
    key = jax.random.key(0)
    obs, state = env.reset(key, params)
    stepped = env.step(key, state, env.action_space(params).sample(key), params)
    assert stepped[5]["final_observation"].shape == obs.shape
    assert portrait(env).width > 600  # the world, beside the view


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "Breakout-MinAtar", "Catch-bsuite"])
def test_gymnax_tasks_run_in_a_batch(name):
    arrivals, _ = wander(rrm.envs.make(f"gymnax:{name}", max_steps_in_episode=5)[0], 14)
    assert np.isfinite(arrivals.obs).all()
    assert arrivals.last.sum(0).min() >= 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("clok", {}, "Did you mean 'clock'"),
        ("clock", {"horizn": 3}, "horizn: unknown key. Did you mean 'horizon'"),
        ("gymnax:Cartpole", {}, "Did you mean 'CartPole-v1'"),
        ("rocksample", {"size": 2}, "rocks must be at most 2"),
    ],
)
def test_make_names_what_is_wrong(name, options, message):
    with pytest.raises(UserError, match=message):
        rrm.envs.make(name, **options)


def make_probe(**options):
    name, options = probe(**options)
    return build_task(section("env", name, **options))


@pytest.mark.parametrize(("kind", "last_discount"), [("terminated", 0), ("truncated", 0.5)])
def test_the_last_observation_has_a_step_and_the_next_one_resets(kind, last_discount):
    arrivals, _ = wander(make_probe(kind=kind, gamma=0.5, max_steps=2), 6, num_envs=1)
    assert arrivals.start.ravel().tolist() == [1, 0, 0, 1, 0, 0]
    assert arrivals.last.ravel().tolist() == [0, 0, 1, 0, 0, 1]
    assert arrivals.reward.ravel().tolist() == [0, 1, 1, 0, 1, 1]
    assert arrivals.discount.ravel().tolist() == [0, 0.5, last_discount] * 2


def test_action_repeat_discounts_by_tick_and_stops_at_the_end():
    task = make_probe(kind="truncated", gamma=0.5, max_steps=5, repeat=3)
    arrivals, facts = wander(task, 4, num_envs=1)
    assert arrivals.reward.ravel().tolist() == [0, 1.75, 1.5, 0]
    assert arrivals.discount.ravel().tolist() == [0, 0.125, 0.25, 0]
    assert facts.reward.ravel().tolist() == [0, 3, 2, 0]
    assert arrivals.last.ravel().tolist() == [0, 0, 1, 0]


def test_continuous_actions_span_the_tasks_own_bounds():
    envs = EnvBatch(rrm.envs.make("gymnax:Pendulum-v1")[0], 3)
    action, step = jnp.array([[-1.0], [0.25], [7.0]]), jax.jit(envs.step)
    batch, _ = step(seed_key(0), envs.initial_state(), action)
    assert step(seed_key(1), batch, action)[0].states.last_u.tolist() == [-2, 0.5, 2]
