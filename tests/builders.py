"""Small configs, sequences and runs for tests."""

import jax
import numpy as np

from rrm.config import registry
from rrm.config.run import RunConfig
from rrm.core.types import Sequence, TimeStep
from rrm.envs.batch import EnvBatch
from rrm.training.compiler import compiler_options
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


def _written(kind, given):
    """The section for a name, for (name, options) or for None."""
    if given is None:
        return None
    name, options = (given, {}) if isinstance(given, str) else given
    return section(kind, name, **options)


def make_config(env, agent, bonus=None, steps=600, seed=0, optimise="none", **others):
    """Each section is a name, or (name, options)."""
    evaluate = others.pop("evaluate", None)
    given = {"env": env, "agent": agent, "bonus": bonus or "none"} | others
    sections = {kind: _written(kind, value) for kind, value in given.items()}
    return RunConfig(
        task="task",
        method="method",
        seed=seed,
        steps=steps,
        optimise=optimise,
        evaluate=evaluate,
        **sections,
    )


def with_parts(config, **parts):
    """Gives the config's sum or product its parts. Each is a (bonus, memory)."""
    of = {
        label: {
            "bonus": _written("bonus", bonus) | {"scale": 1},
            "memory": _written("memory", memory),
        }
        for label, (bonus, memory) in parts.items()
    }
    return config.model_copy(update={"bonus": config.bonus | {"of": of}})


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


def computed(function, *arguments, effort="none"):
    """The results as NumPy arrays, from one program. Run eagerly, each operation would compile."""
    return jax.device_get(jax.jit(function, compiler_options=compiler_options(effort))(*arguments))


def wander(task, steps, num_envs=8, seed=0):
    """(arrivals, facts) of a random policy."""
    envs = EnvBatch(task, num_envs)

    def run(key):
        return collect(envs, random_policy(envs), envs.initial_state(), (), key, steps)[1][:2]

    return computed(run, seed_key(seed))


def sequence_of(obs, start=None, action=None, reward=None):
    """From observations [T, B, ...]. By default one episode starts at the first step."""
    shape = obs.shape[:2]
    if start is None:
        start = np.zeros(shape, bool)
        start[0] = True
    last = np.concatenate([start[1:], np.zeros_like(start[:1])])
    steps = TimeStep(
        obs=obs,
        prev_action=np.zeros(shape, int) if action is None else action,
        reward=np.zeros(shape) if reward is None else reward,
        discount=np.where(start, 0.0, 0.9),
        start=start,
        last=last,
    )
    return Sequence(jax.device_put(steps))


def same(first, second):
    pairs = zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def assert_close(first, second, tolerance=1e-4):
    for a, b in zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True):
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)
