"""Small configs, sequences and runs for tests."""

import jax
import jax.numpy as jnp
import numpy as np

from rrm.config import registry
from rrm.config.run import RunConfig
from rrm.core.types import Sequence, TimeStep
from rrm.envs.batch import EnvBatch
from rrm.training.experiment import collect, random_policy, seed_key
from rrm.training.trainer import Trainer

TINY_AGENTS = {
    "ppo": {"width": 8, "num_envs": 6, "rollout": 10, "epochs": 1, "minibatches": 2},
    "sac": {"width": 8, "num_envs": 6, "rollout": 4, "window": 8, "burn_in": 4, "batch": 4}
    | {"capacity": 600, "warmup": 0, "n_step": 2, "updates": 1},
}


def section(kind, name, /, **options):
    parsed = registry.load_section(kind, {"name": name} | options)[1]
    return {"name": name} | parsed.model_dump(mode="json")


def make_config(env, agent, bonus=None, steps=600, seed=0, optimise="none", **others):
    """Each section is a name, or (name, options)."""
    evaluate = others.pop("evaluate", None)
    given = {"env": env, "agent": agent, "bonus": bonus or "none"} | others
    pairs = {k: (v, {}) if isinstance(v, str) else v for k, v in given.items() if v is not None}
    sections = {kind: section(kind, name, **options) for kind, (name, options) in pairs.items()}
    return RunConfig(
        task="task",
        method="method",
        seed=seed,
        steps=steps,
        optimise=optimise,
        evaluate=evaluate,
        **sections,
    )


def compiled(config):
    trainer = Trainer(config)
    trainer.start()
    return trainer


def finish(trainer, chunk=10**6):
    while not trainer.finished:
        trainer.advance(chunk)
    return trainer


def trained(config):
    return finish(compiled(config))


def wander(task, steps, num_envs=8, seed=0):
    """(arrivals, facts) of a random policy."""
    envs = EnvBatch(task, num_envs)
    run = jax.jit(
        lambda key: collect(envs, random_policy(envs), envs.initial_state(), (), key, steps)
    )
    return jax.tree.map(np.asarray, run(seed_key(seed))[1][:2])


def sequence_of(obs, start=None, action=None, reward=None):
    """From observations [T, B, ...]. By default one episode starts at the first step."""
    shape = obs.shape[:2]
    if start is None:
        start = np.zeros(shape, bool)
        start[0] = True
    start = jnp.asarray(start)
    return Sequence(
        TimeStep(
            obs=jnp.asarray(obs),
            prev_action=jnp.zeros(shape, int) if action is None else jnp.asarray(action),
            reward=jnp.zeros(shape) if reward is None else jnp.asarray(reward),
            discount=jnp.where(start, 0.0, 0.9),
            start=start,
            last=jnp.roll(start, -1, 0).at[-1].set(False),
        )
    )


def same(first, second):
    pairs = zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def assert_close(first, second, tolerance=1e-4):
    for a, b in zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True):
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)
