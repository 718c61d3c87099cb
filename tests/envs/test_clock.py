import jax
import jax.numpy as jnp
import pytest

import rrm
from rrm.envs.clock import ClockOptions
from rrm.envs.clock_solver import solve


@pytest.mark.parametrize(
    ("horizon", "modulus", "random", "best"), [(20, 7, 0.143, 0.807), (30, 61, 0.00021, 0.708)]
)
def test_the_solver_gives_the_known_rates(horizon, modulus, random, best):
    exact = solve(ClockOptions(horizon=horizon, modulus=modulus))
    assert exact.random_success == pytest.approx(random, rel=0.03)
    assert exact.optimal_success == pytest.approx(best, abs=5e-4)


def test_one_move_by_hand():
    # From 1, the sum is 1 + 2 or 1 + 5. Only moving down makes it even.
    exact = solve(ClockOptions(horizon=1, modulus=2))
    assert (exact.random_success, exact.optimal_success, exact.reachable_states) == (0.5, 0.9, 3)
    assert exact.policy[0, 0, 1] == 1


@pytest.mark.parametrize("optimal", [False, True])
def test_simulation_matches_the_solver(optimal):
    env, params = rrm.envs.make("clock", horizon=20, modulus=7)
    exact = solve(env.options)

    def episode(key):
        def step(now, keys):
            state, total = now
            best = jnp.asarray(exact.policy)[state.time, state.position, total % 7]
            action = best if optimal else jax.random.randint(keys[0], (), 0, 2)
            obs, state, reward, ended, _ = env.step_env(keys[1], state, action, params)
            return (state, total + obs.argmax() + 1), (reward, ended)

        obs, state = env.reset_env(key, params)
        keys = jax.random.split(key, (20, 2))
        (_, total), (rewards, ended) = jax.lax.scan(step, (state, obs.argmax() + 1), keys)
        return rewards.sum(), total % 7 == 0, ended.argmax()

    wins, divisible, ends = jax.jit(jax.vmap(episode))(jax.random.split(jax.random.key(0), 20_000))
    assert (wins == divisible).all()
    assert (ends == 19).all()
    expected = exact.optimal_success if optimal else exact.random_success
    assert wins.mean() == pytest.approx(expected, abs=0.01)
