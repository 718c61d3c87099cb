"""Action distributions. Log probabilities and entropies are summed over an action's parts."""

import math

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.types import Array, Tree

_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


class Categorical(struct.PyTreeNode):
    logits: Array

    @property
    def log_probs(self) -> Array:
        return jax.nn.log_softmax(self.logits)

    def sample(self, key: Array) -> Array:
        return jax.random.categorical(key, self.logits)

    def mode(self) -> Array:
        return self.logits.argmax(-1)

    def log_prob(self, action: Array) -> Array:
        # A mask, because a gather's gradient is a scatter, which is slow on CPUs.
        return jnp.sum(self.log_probs * jax.nn.one_hot(action, self.logits.shape[-1]), -1)

    def entropy(self) -> Array:
        return -jnp.sum(jnp.exp(self.log_probs) * self.log_probs, -1)


class Gaussian(struct.PyTreeNode):
    mean: Array
    log_std: Array

    def sample(self, key: Array) -> Array:
        return self.mean + jnp.exp(self.log_std) * jax.random.normal(key, self.mean.shape)

    def mode(self) -> Array:
        return self.mean

    def log_prob(self, action: Array) -> Array:
        standard = (action - self.mean) * jnp.exp(-self.log_std)
        return jnp.sum(-0.5 * standard**2 - self.log_std - _LOG_ROOT_TAU, -1)

    def entropy(self) -> Array:
        return jnp.broadcast_to(self.log_std + 0.5 + _LOG_ROOT_TAU, self.mean.shape).sum(-1)


class TanhGaussian(struct.PyTreeNode):
    base: Gaussian

    def sample_with_log_prob(self, key: Array) -> tuple[Array, Array]:
        u = self.base.sample(key)
        log_slope = 2 * (math.log(2) - u - jax.nn.softplus(-2 * u))  # log(1 − tanh² u), stably
        return jnp.tanh(u), self.base.log_prob(u) - log_slope.sum(-1)

    def sample(self, key: Array) -> Array:
        return jnp.tanh(self.base.sample(key))

    def mode(self) -> Array:
        return jnp.tanh(self.base.mean)


class Pair(struct.PyTreeNode):
    """Independent choices of the task's action and the slot to pop."""

    action: Categorical | Gaussian
    slot: Categorical

    def sample(self, key: Array) -> Tree:
        action_key, slot_key = jax.random.split(key)
        return self.action.sample(action_key), self.slot.sample(slot_key)

    def mode(self) -> Tree:
        return self.action.mode(), self.slot.mode()

    def log_prob(self, action: Tree) -> Array:
        return self.action.log_prob(action[0]) + self.slot.log_prob(action[1])

    def entropy(self) -> Array:
        return self.action.entropy() + self.slot.entropy()
