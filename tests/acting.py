"""What a set of weights does on fixed observations."""

import jax
import jax.numpy as jnp
import numpy as np

from rrm.training.experiment import seed_key
from tests.builders import sequence_of


def behaviour(trainer, weights, columns):
    """[T, columns, 3]: greedy actions and the bonus, on the first columns of fixed images."""
    agent, bonus = trainer.parts.agent, trainer.parts.bonus
    images = np.random.RandomState(0).randint(256, size=(4, 8, 10, 10, 3), dtype=np.uint8)
    sequence = sequence_of(images[:, :columns], action=np.full((4, columns, 2), 0.5, np.float32))
    sequence = sequence.replace(bonus_carry=bonus.initial_carry(weights["bonus"], columns))

    def run(weights):
        def act(carry, step):
            return agent.act(weights["agent"], carry, step, seed_key(0), greedy=True)[:2]

        actions = jax.lax.scan(act, agent.initial_carry(columns), sequence.steps)[1]
        extras = bonus.observe(weights["bonus"], sequence, seed_key(0))[1]
        scores = bonus.rewards(weights["bonus"], sequence.replace(extras=extras))[0]
        return jnp.concatenate([actions, weights["bonus_scale"].deviation * scores[..., None]], -1)

    return np.asarray(jax.jit(run)(weights))
