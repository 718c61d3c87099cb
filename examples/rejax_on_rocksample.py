"""Trains another library's PPO on one of rrm's tasks: `python -m examples.rejax_on_rocksample`.

That PPO has no memory, so it gets a frame stack. Walking straight to the exit earns 10.
"""

import jax
import rejax

import rrm


def returns(steps: int = 2**16) -> list[float]:
    """The mean return before training, and after it."""
    task, params = rrm.envs.make("rocksample", size=5, rocks=3, max_steps=50)
    env = rrm.envs.SingleDone(rrm.envs.FrameStack(task, 2))
    ppo = rejax.PPO.create(
        env=env, env_params=params, num_envs=16, total_timesteps=steps, eval_freq=steps
    )
    _, (_, episodes) = jax.jit(ppo.train)(jax.random.key(0))
    return episodes.mean(1).tolist()


if __name__ == "__main__":
    print("Return before training: {:.1f}, and after: {:.1f}".format(*returns()))
