"""The baseline: recurrent PPO as it is usually written, with `nn.scan` over Flax's GRUCell.

It has rrm's network, task and update counts, is fully compiled, and uses JAX's defaults.
"""

import time
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from benchmarks.timing import Workload
from rrm.core.types import Array, Tree
from rrm.envs.factory import make

ROLLOUT, EPOCHS, MINIBATCHES, ACTIONS = 128, 4, 4, 16


class ResettingCell(nn.Module):
    @nn.compact
    def __call__(self, h: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        return nn.GRUCell(h.shape[-1])(jnp.where(inputs[1][:, None], 0.0, h), inputs[0])


class Model(nn.Module):
    @nn.compact
    def __call__(self, h: Array, x: Array, starts: Array) -> tuple[Array, Array, Array]:
        width = h.shape[-1]
        scanned = nn.scan(ResettingCell, variable_broadcast="params", split_rngs={"params": False})
        h, states = scanned()(h, (nn.relu(nn.Dense(width)(x)), starts))
        logits = nn.Dense(ACTIONS)(nn.relu(nn.Dense(width)(states)))
        return h, nn.log_softmax(logits), nn.Dense(1)(nn.relu(nn.Dense(width)(states)))[..., 0]


def training(width: int, num_envs: int) -> Workload:
    started = time.process_time()
    env, env_params = make("rocksample")
    model: Any = Model()
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(2.5e-3))

    def chosen(log_probs: Array, action: Array) -> Array:
        return jnp.take_along_axis(log_probs, action[..., None], -1)[..., 0]

    def act(params: Tree, now: Tree, key: Array) -> Tree:
        (states, x, starts, h), keys = now, jax.random.split(key, num_envs + 1)
        h, log_probs, value = model.apply(params, h, x[None], starts[None])
        action = jax.random.categorical(keys[0], log_probs[0])
        step = jax.vmap(env.step, (0, 0, 0, None))
        obs, states, reward, terminated, truncated, _ = step(keys[1:], states, action, env_params)
        now = (
            states,
            jnp.concatenate([obs, nn.one_hot(action, ACTIONS)], 1),
            terminated | truncated,
            h,
        )
        return now, (x, starts, action, chosen(log_probs[0], action), value[0], reward, now[2])

    def loss(params: Tree, h: Array, batch: Tree) -> Array:
        x, starts, action, old, advantage, target = batch
        _, log_probs, value = model.apply(params, h, x, starts)
        ratio, advantage = (
            jnp.exp(chosen(log_probs, action) - old),
            nn.standardize(advantage, (0, 1)),
        )
        gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 0.8, 1.2) * advantage)
        entropy = -jnp.sum(jnp.exp(log_probs) * log_probs, -1)
        return jnp.mean(0.5 * (value - target) ** 2 - gain - 0.2 * entropy)

    @jax.jit
    def iterate(params: Tree, adam: Tree, before: Tree, key: Array) -> Tree:
        key, act_key, order_key = jax.random.split(key, 3)
        now, (x, starts, action, old, value, reward, ended) = jax.lax.scan(
            lambda now, key: act(params, now, key), before, jax.random.split(act_key, ROLLOUT)
        )
        last = model.apply(params, now[3], now[1][None], now[2][None])[2]
        errors = reward + 0.99 * ~ended * jnp.concatenate([value[1:], last]) - value
        advantage = jax.lax.scan(
            lambda later, step: (step[0] + 0.99 * 0.7 * ~step[1] * later,) * 2,
            jnp.zeros(num_envs),
            (errors, ended),
            reverse=True,
        )[1]
        batch = (x, starts, action, old, advantage, advantage + value)

        def descend(learner: Tree, columns: Array) -> Tree:
            minibatch = jax.tree.map(lambda x: x[:, columns], batch)
            grads = jax.grad(loss)(learner[0], before[3][columns], minibatch)
            changes, adam = optimiser.update(grads, learner[1])
            return (optax.apply_updates(learner[0], changes), adam), None

        order = jax.random.uniform(order_key, (EPOCHS, num_envs)).argsort(1)
        learner = jax.lax.scan(descend, (params, adam), order.reshape(EPOCHS * MINIBATCHES, -1))[0]
        return *learner, now, key

    key = jax.random.key(0)
    obs, states = jax.vmap(env.reset, (0, None))(jax.random.split(key, num_envs), env_params)
    x, starts = jnp.pad(obs, ((0, 0), (0, ACTIONS))), jnp.ones(num_envs, bool)
    h = jnp.zeros((num_envs, width))
    params = jax.jit(model.init)(key, h, x[None], starts[None])
    state = [iterate(params, optimiser.init(params), (states, x, starts, h), key)]
    compile_seconds = time.process_time() - started

    def work() -> float:
        state[0] = jax.block_until_ready(iterate(*state[0]))
        return ROLLOUT * num_envs

    forward = 2 * width * (x.shape[1] + 6 * width + 2 * width + ACTIONS + 1)
    return Workload(
        work, {"flops a step": forward * (1 + 3 * EPOCHS), "compile s": compile_seconds}
    )
