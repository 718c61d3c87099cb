"""Small bonuses, and sequences for them."""

import jax
import numpy as np

from rrm.bonuses.base import BonusContext
from rrm.config import registry
from rrm.core.actions import Actions
from rrm.training.compiler import compiler_options
from rrm.training.experiment import seed_key
from tests.builders import sequence_of


def build(name, memory=None, rollout=4, replayed=False, **options):
    bonus, options = registry.load_section("bonus", {"name": name} | options)
    if memory is not None:
        kind = registry.load("memory", memory)
        memory = kind(kind.Options(size=16))
    context = BonusContext(Actions(2), rollout, 10, memory, replayed)
    return bonus(options, context)


def observed(bonus, state, sequence, key):
    sequence = sequence.replace(bonus_carry=bonus.initial_carry(state, sequence.shape[1]))
    state, extras = bonus.observe(state, sequence, key)
    return state, sequence.replace(extras=extras)


def fitted(bonus, sequence, steps, sample=None):
    """The first state, the state after observing once and training, and the stored sequence."""

    def run(key):
        first = bonus.init(key, sample or sequence)
        state, stored = observed(bonus, first, sequence, key)
        keys = jax.random.split(key, steps)
        return first, jax.lax.scan(lambda s, k: bonus.train(s, stored, k), state, keys)[0], stored

    return jax.jit(run, compiler_options=compiler_options("light"))(seed_key(0))


def histories(*symbols):
    return sequence_of(np.eye(4, dtype=np.float32)[np.array(symbols).T])
