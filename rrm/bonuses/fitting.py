"""Gradient steps over a sequence, for bonuses that learn."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import optax

from rrm.config.schemas.base import LearnedBonusOptions
from rrm.core.actions import Actions
from rrm.core.optimiser import Trainable
from rrm.core.statistics import masked_mean
from rrm.core.types import Array, Sequence, TimeStep, Tree


def action_errors(actions: Actions, guess: Array, steps: TimeStep) -> Array:
    """[T, B]: the loss of an inverse model's `guess` [T, B, A] at what led to each arrival."""
    taken = actions.encode_previous(steps)
    if actions.discrete:
        return optax.softmax_cross_entropy(guess, taken)
    return jnp.mean((guess - taken) ** 2, -1)


def fit(
    network: Trainable,
    errors: Callable[[Tree, Sequence], Array],
    sequence: Sequence,
    options: LearnedBonusOptions,
    passes: int | None = None,
) -> tuple[Trainable, Array]:
    """Descend on `errors(params, minibatch)` [T, B], leaving out episode starts."""

    def descend(network: Trainable, minibatch: Sequence) -> tuple[Trainable, Array]:
        loss, grads = jax.value_and_grad(
            lambda params: masked_mean(errors(params, minibatch), ~minibatch.steps.start)
        )(network.params)
        return network.descend(grads, options.learning_rate), loss

    columns = sequence.shape[1]
    count = math.gcd(options.minibatches, columns)
    passes = passes or options.passes
    if count == passes == 1:
        return descend(network, sequence)
    network, losses = jax.lax.scan(
        lambda network, index: descend(network, sequence.columns(index)),
        network,
        jnp.asarray(np.tile(np.arange(columns).reshape(count, -1), (passes, 1))),
    )
    return network, losses.mean()
