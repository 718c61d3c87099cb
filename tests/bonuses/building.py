"""Small bonuses, and sequences for them."""

import jax
import numpy as np

from rrm.bonuses.base import BonusContext
from rrm.config import registry
from rrm.core.actions import Actions
from rrm.core.types import Sequence
from rrm.training.experiment import seed_key
from tests.builders import computed, sequence_of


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


def scores_of(bonus, state, sequence):
    """What a fresh sequence earns, once it has been observed."""
    return bonus.rewards(*observed(bonus, state, sequence, seed_key(0)))[0]


def rollout_scores(bonus, sequence, length=None, sample=None):
    """Scores [T, B] from a new bonus that never trains, and gets `length` steps at a time."""
    steps, columns = sequence.shape

    def score(now, rollout):
        rollout = rollout.replace(bonus_carry=now[1])
        state, extras = bonus.observe(now[0], rollout, seed_key(0))
        scores, carry = bonus.rewards(state, rollout.replace(extras=extras))
        return (state, carry), scores

    def run(sequence):
        state = bonus.init(seed_key(0), sample or Sequence(sequence.steps))
        cut = jax.tree.map(lambda x: x.reshape(-1, length or steps, *x.shape[1:]), sequence)
        return jax.lax.scan(score, (state, bonus.initial_carry(state, columns)), cut)[1]

    return computed(run, sequence).reshape(steps, columns)


def fit(bonus, sequence, steps):
    """The first state, the state after observing once and training, and the stored sequence."""
    key = seed_key(0)
    first = bonus.init(key, sequence)
    state, stored = observed(bonus, first, sequence, key)
    keys = jax.random.split(key, steps)
    return first, jax.lax.scan(lambda s, k: bonus.train(s, stored, k), state, keys)[0], stored


def histories(*symbols):
    return sequence_of(np.eye(4, dtype=np.float32)[np.array(symbols).T])
