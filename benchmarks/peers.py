"""Other libraries on the same task, at the same width. They are in the `peers` group."""

import time
from typing import Any

import jax

from benchmarks.timing import Workload
from rrm.envs.factory import make
from rrm.envs.single_done import SingleDone

WIDTH, NUM_ENVS, ROLLOUT = 128, 32, 128


def _rejax(name: str, steps: int, **options: Any) -> Workload:
    import rejax

    started = time.process_time()
    env, params = make("rocksample")
    learner = getattr(rejax, name).create(
        env=SingleDone(env), env_params=params, num_envs=NUM_ENVS, **options
    )
    iterate = jax.jit(learner.train_iteration, donate_argnums=0)
    state = [iterate(jax.tree.map(jax.numpy.array, learner.init_state(jax.random.PRNGKey(0))))]
    compile_seconds = time.process_time() - started

    def work() -> float:
        state[0] = jax.block_until_ready(iterate(state[0]))
        return steps

    return Workload(work, {"compile s": compile_seconds})


def rejax_ppo() -> Workload:
    network = {"hidden_layer_sizes": (WIDTH, WIDTH), "activation": "relu"}
    options = {"num_steps": ROLLOUT, "num_epochs": 4, "num_minibatches": 4}
    return _rejax("PPO", NUM_ENVS * ROLLOUT, agent_kwargs=network, **options)


def rejax_sac() -> Workload:
    """Three replayed transitions per step, as rrm's SAC trains on at `standard` scale."""
    options = {"batch_size": 3 * NUM_ENVS, "fill_buffer": 0, "buffer_size": 200_000}
    return _rejax("SAC", NUM_ENVS, hidden_layer_sizes=(WIDTH, WIDTH), **options)


def recurrent_ppo() -> Workload:
    import gymnasium
    import numpy as np
    import torch
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    torch.set_num_threads(1)
    env, params = make("rocksample")
    keys, step = iter(jax.random.split(jax.random.key(0), 10**6)), jax.jit(env.step_env)

    class RockSample(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-1, 1, env.observation_space(params).shape)
        action_space = gymnasium.spaces.Discrete(env.num_actions)

        def reset(self, **_: Any) -> Any:
            obs, self.state = env.reset(next(keys), params)
            return np.asarray(obs), {}

        def step(self, action: Any) -> Any:
            obs, self.state, reward, ended, _ = step(next(keys), self.state, action, params)
            return np.asarray(obs), float(reward), bool(ended), int(self.state.time) >= 1000, {}

    network = {"lstm_hidden_size": WIDTH, "net_arch": [WIDTH], "shared_lstm": True}
    learner = RecurrentPPO(
        "MlpLstmPolicy",
        DummyVecEnv([RockSample] * NUM_ENVS),
        n_steps=ROLLOUT,
        batch_size=NUM_ENVS * ROLLOUT // 4,
        n_epochs=4,
        policy_kwargs=network | {"enable_critic_lstm": False},
    )

    def work() -> float:
        learner.learn(NUM_ENVS * ROLLOUT, reset_num_timesteps=False)
        return NUM_ENVS * ROLLOUT

    return Workload(work)
