"""`rrm.bonuses.make`, and the examples that use rrm's parts in other training loops."""

import runpy

import gymnax
import jax
import numpy as np
import pytest

import rrm
from rrm.config.errors import UserError
from rrm.training.experiment import seed_key
from tests.builders import assert_close, computed

KEY = seed_key(0)
SMALL = {"width": 8, "minibatches": 1, "keep_size": True}


def rollouts(count, continuous=False):
    random, shape = np.random.default_rng(0), (count, 6, 3)
    actions = random.uniform(-1, 1, (*shape, 2)) if continuous else random.integers(2, size=shape)
    return random.normal(size=(*shape, 5)).astype("f"), actions, random.random(shape) < 0.2


def test_rewards_are_scores_over_the_deviation_of_their_discounted_sum():
    bonus = rrm.bonuses.make("counts", 2, over="observations", centre=False, gamma=0.5, scale=2)
    obs = np.array([[0], [1], [1], [1], [1], [2]])
    dones = np.array([[0], [0], [0], [0], [1], [0]])
    rewards = computed(lambda: bonus.update(bonus.init(KEY, obs), obs, np.zeros((6, 1)), dones)[1])
    scores, sums = np.array([0, 0.5, 0.5, 0.5, 0, 1]), [0, 0.5, 0.75, 0.875, 0.4375, 1.21875]
    assert_close(rewards[:, 0], 2 * scores / np.std(sums))


@pytest.mark.parametrize(
    ("name", "continuous", "options"),
    [
        ("trail", True, {}),
        ("cfn", False, {"memory": "tru", "capacity": 100} | SMALL),
        ("sum", False, {"of": {"a": "placebo", "b": {"name": "rnd", "memory": "trace"} | SMALL}}),
    ],
)
def test_seeds_under_vmap_and_scan_earn_what_each_does_in_a_loop(name, continuous, options):
    bonus = rrm.bonuses.make(name, 2, continuous=continuous, **options)
    data, keys = rollouts(3, continuous), jax.random.split(KEY)

    def scanned(key):
        return jax.lax.scan(lambda s, x: bonus.update(s, *x), bonus.init(key, data[0][0]), data)[1]

    together = computed(jax.vmap(scanned), keys)
    state, update = jax.jit(bonus.init)(keys[1], data[0][0]), jax.jit(bonus.update)
    for index, rollout in enumerate(zip(*data, strict=True)):
        state, rewards = update(state, *rollout)
        assert_close(rewards, together[1, index], 1e-3)
    assert not np.allclose(together[0], together[1])
    assert not together[:, data[2]].any()


def test_a_loop_may_update_after_every_step():
    bonus = rrm.bonuses.make("first-visit", 2, over="observations", centre=False)
    state = jax.jit(lambda: bonus.init(KEY, np.zeros((9, 1, 2)), rollout=1))()
    update, paid = jax.jit(bonus.update), []
    for seen in (0, 1, 1, 2):
        state, reward = update(state, np.full((1, 1, 2), seen), [[0]], [[False]])
        paid.append(reward.item() > 0)
    assert paid == [False, True, False, True]


@pytest.mark.parametrize(
    ("name", "actions", "options", "message"),
    [
        ("trial", 2, {}, "Did you mean 'trail'"),
        ("e3b", 2, {"rigde": 1}, "Did you mean 'ridge'"),
        ("rnd", 2, {}, "needs a memory"),
        ("counts", 2, {}, "no hidden state"),
        ("e3b", (2,), {}, "actions should be a whole number"),
    ],
)
def test_a_bad_request_names_its_cause(name, actions, options, message):
    with pytest.raises(UserError, match=message):
        rrm.bonuses.make(name, actions, **options)


def test_swapped_axes_are_refused():
    bonus, (obs, actions, dones) = rrm.bonuses.make("placebo", 2), rollouts(1)
    with pytest.raises(UserError, match=r"dones should have shape \(6, 3\), and has \(3, 6\)"):
        bonus.update(bonus.init(KEY, obs[0]), obs[0], actions[0], dones[0].T)


def test_rejax_trains_on_trails_rewards():
    example = runpy.run_path("examples/trail_in_rejax.py")
    learner, env = example["ExploringPPO"], rrm.envs.SingleDone(gymnax.make("MountainCar-v0")[0])
    ppo = learner.create(env=env, num_envs=4, num_steps=16)
    rewards = computed(
        lambda: ppo.collect_trajectories(ppo.init_state(jax.random.key(0)))[1].reward
    )
    assert rewards.std() > 0.01  # the task pays −1 on every step
    assert rewards.mean() == pytest.approx(-1, abs=1e-4)  # and the bonus is centred
    assert -200 <= example["final_return"](learner, 4096) < 0


def test_rejax_learns_to_leave_rocksample():
    before, after = runpy.run_path("examples/rejax_on_rocksample.py")["returns"]()
    assert before < 6 < 9 < after
