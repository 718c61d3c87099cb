from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rrm.agents.base import AgentContext, Rollout
from rrm.agents.q_learning import QLearning, QLearningOptions, Table
from rrm.core.actions import Actions
from rrm.core.hashing import hash_observation
from rrm.core.types import Sequence, at_time
from rrm.training.experiment import Experiment, collect, seed_key
from rrm.training.parts import build
from tests.builders import (
    TINY_AGENTS,
    assert_close,
    computed,
    make_config,
    same,
    sequence_of,
    wander,
)
from tests.probes import probe


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("stack", [None, ("adaptive", {"size": 3})])
def test_ppos_first_ratio_is_one_across_episode_ends(continuous, stack):
    config = make_config(probe(continuous=continuous), ("ppo", TINY_AGENTS["ppo"]), stack=stack)
    experiment = Experiment(build(config))
    agent = experiment.agent

    def run():
        state = experiment.init(0)
        # Larger weights, so that the policy depends on the history.
        weights = agent.weights(state.agent)
        weights = weights.replace(params=jax.tree.map(lambda x: 3 * x, weights.params))

        def act(now, key):
            policy = partial(agent.act, weights)
            after, (steps, _, decisions) = collect(experiment.envs, policy, *now, key, 10)
            return after, (now, steps, decisions)

        # The second of two rollouts, which begins in the middle of episodes.
        keys = jax.random.split(seed_key(1))
        end, both = jax.lax.scan(act, (state.envs, state.agent_carry), keys)
        middle, steps, decisions = at_time(both, 1)
        rollout = Rollout(
            middle[0].step, Sequence(steps, middle[1]), decisions, end[1], steps.reward
        )
        batch = agent.prepare(state.agent, rollout)[1]
        _, policy, values = agent.evaluate(weights, middle[1], batch.steps)
        actions = jax.tree.map(lambda x: x.reshape(60, *x.shape[2:]), batch.action)
        return (policy.log_prob(actions), values.ravel()), batch

    replayed, batch = computed(run)
    assert batch.steps.start[1:].any()
    assert not batch.steps.start[0].all()
    assert_close(replayed, (batch.log_prob.ravel(), batch.value.ravel()))


@pytest.fixture(scope="module", params=[False, True], ids=["discrete", "continuous"])
def sac(request):
    config = make_config(probe(continuous=request.param), ("sac", TINY_AGENTS["sac"]), "counts")
    experiment = Experiment(build(config))
    learner = computed(lambda: experiment.init(0).agent.learner)
    steps = wander(experiment.task, 12, num_envs=5)[0]
    carries = (np.zeros((5, 8), np.float32),) * 2

    @jax.jit
    def gradients(learner, steps, intrinsic):
        return experiment.agent.gradients(learner, Sequence(steps, carries), intrinsic, seed_key(0))

    return learner, steps, partial(gradients, learner)


def test_twin_critics_differ(sac):
    params = sac[0].critics.params["params"]
    assert not same(params["twins_0"], params["twins_1"])


def test_masked_steps_change_no_gradient(sac):
    _, steps, gradients = sac
    zeros = np.zeros(steps.start.shape, np.float32)
    masked = steps.start | (np.arange(12) <= 4)[:, None]  # resets, and all up to the burn-in's end

    def with_rewards(where):
        return gradients(steps.replace(reward=steps.reward + 9 * where), zeros + 9 * where)[0]

    assert same(with_rewards(masked), gradients(steps, zeros)[0])
    assert not same(with_rewards(~masked), gradients(steps, zeros)[0])


@pytest.mark.parametrize("continuous", [False, True])
def test_sacs_variants_on_critics_that_are_constant(continuous):
    """The twins say 1 and 3, the guess at the reward is 0, and no episode ends."""
    variant = {"pay_entropy": False, "pessimistic": False, "reward_loss": 10, "cooling": 0.25}
    options = TINY_AGENTS["sac"] | variant | {"n_step": 1, "burn_in": 0, "temperature": 1}
    experiment = Experiment(build(make_config(probe(continuous=continuous), ("sac", options))))
    shapes = jax.eval_shape(experiment.init, 0).agent.learner
    learner = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes)
    critics = learner.targets
    for twin, value in (("twins_0", 1), ("twins_1", 3)):
        critics["params"][twin][f"Dense_{1 + continuous}"]["bias"] += value
    learner = learner.replace(critics=learner.critics.replace(params=critics))
    never, ones = np.zeros((8, 5), bool), np.ones((8, 5), np.float32)
    action = ones[..., None] / 2 if continuous else None
    steps = sequence_of(np.ones((8, 5, 4)), never, action, ones).steps.replace(discount=ones / 2)
    window, gradients = Sequence(steps, (np.zeros((5, 8)),) * 2), experiment.agent.gradients
    metrics = computed(lambda *x: gradients(*x, 0 * ones, seed_key(0), 0.5)[1], learner, window)
    # The target is 1 + 2 / 2, which each twin misses by 1.
    assert_close((metrics["value_loss"], metrics["temperature"]), (0.5 * 2 + 10 * 1, 0.5))


def test_q_learning_applies_its_updates_one_after_another():
    options = QLearningOptions(learning_rate=0.5, rows=8)
    agent = QLearning(options, AgentContext(Actions(2)))
    obs = np.eye(2, dtype=np.float32)[[0, 1, 0, 1, 0]].reshape(5, 1, 1, 2)
    start, reward = np.array([[1], [0], [0], [0], [1]], bool), np.array([[0.0], [1], [2], [1], [7]])
    steps = sequence_of(obs, start, reward=reward).steps

    @jax.jit
    def learned(steps, choices):
        arrivals = Sequence(at_time(steps, slice(1, None)))
        rollout = Rollout(at_time(steps, 0), arrivals, choices, (), None)
        table = agent.update(agent.init(None, None), rollout, None, None, None)[0]
        return table.values[table.find(hash_observation(steps.obs[:2, 0], 1))]

    values = learned(steps, np.array([[1], [0], [1], [1]]))
    first, second = 0.5 * 1, 0.5 * (2 + 0.9 * 0.5)
    third = first + 0.5 * (1 + 0.9 * second - first)
    assert_close(values, np.array([[0, third], [second, 0]]))


def test_a_full_table_overflows_without_evicting_anything():
    @jax.jit
    def rows(hashes):
        roomy = Table(jnp.zeros(4, jnp.uint32), None).admit(hashes[:4])
        return roomy.find(hashes[:4]), roomy.admit(hashes).find(hashes)

    before, after = (x.tolist() for x in rows(np.uint32([8, 16, 24, 8, 32, 40, 48])))
    assert len(set(before)) == 3
    assert after[:4] == before
    assert after.count(4) == 2
