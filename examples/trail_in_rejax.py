"""Adds TRAIL to another library's PPO: `python -m examples.trail_in_rejax`.

MountainCar pays −1 a step for at most 200 steps, so a return above −200 means reaching the flag.
"""

from typing import Any

import gymnax
import jax
import jax.numpy as jnp
import rejax
from rejax.algos.algorithm import register_init

import rrm

BONUS = rrm.bonuses.make("trail", actions=3, scale=1)


class ExploringPPO(rejax.PPO):
    @register_init
    def initialize_bonus(self, key: jax.Array) -> dict[str, Any]:
        def wander(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
            keys = jax.random.split(key, self.num_envs)
            actions = jax.vmap(self.action_space.sample)(keys)
            obs, state, *_ = self.vmap_step(keys, state, actions, self.env_params)
            return state, obs

        keys = jax.random.split(key, self.num_steps)
        sample = jax.lax.scan(wander, self.initialize_env_state(key)["env_state"], keys)[1]
        return {"bonus": BONUS.init(key, sample)}

    def collect_trajectories(self, ts: Any) -> tuple[Any, Any]:
        ts, steps = super().collect_trajectories(ts)
        # Rejax stores the observation before each action. The bonus scores the one after it.
        reached = jnp.concatenate([steps.obs[1:], ts.last_obs[None]])
        state, rewards = BONUS.update(ts.bonus, reached, steps.action, steps.done)
        return ts.replace(bonus=state), steps.replace(reward=steps.reward + rewards)


def final_return(learner: type[rejax.PPO], steps: int = 2**19, seed: int = 0) -> float:
    env = rrm.envs.SingleDone(gymnax.make("MountainCar-v0")[0])
    ppo = learner.create(
        env=env,
        num_envs=32,
        num_epochs=4,
        learning_rate=3e-3,
        total_timesteps=steps,
        eval_freq=steps,
    )
    _, (_, returns) = jax.jit(ppo.train)(jax.random.key(seed))
    return float(returns[-1].mean())


if __name__ == "__main__":
    print(f"PPO: {final_return(rejax.PPO):.0f}, with TRAIL: {final_return(ExploringPPO):.0f}")
