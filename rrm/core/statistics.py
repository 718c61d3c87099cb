"""Masked and running statistics."""

import jax
import jax.numpy as jnp
from flax import struct

from rrm.core.types import Array


def masked_mean(values: Array, mask: Array) -> Array:
    """The mean of `values` where `mask` holds, and 0 if it holds nowhere."""
    mask = jnp.broadcast_to(mask, values.shape)
    return jnp.where(mask, values, 0.0).sum() / jnp.maximum(mask.sum(), 1)


def unit_norm(x: Array) -> Array:
    """Scale the last axis to length 1. Zero stays zero."""
    return x * jax.lax.rsqrt(jnp.maximum(jnp.sum(x * x, axis=-1, keepdims=True), 1e-24))


class Moments(struct.PyTreeNode):
    """The mean and variance of everything seen so far (Chan et al.'s pairwise update)."""

    count: Array
    mean: Array
    variance: Array

    @classmethod
    def empty(cls, shape: tuple[int, ...] = ()) -> "Moments":
        return cls(jnp.zeros(()), jnp.zeros(shape), jnp.ones(shape))

    def add(self, values: Array) -> "Moments":
        values = values.reshape(-1, *self.mean.shape)
        count = self.count + len(values)
        share = len(values) / count
        gap = values.mean(0) - self.mean
        variance = (1 - share) * (self.variance + share * gap**2) + share * values.var(0)
        return Moments(count, self.mean + share * gap, variance)

    @property
    def deviation(self) -> Array:
        return jnp.sqrt(self.variance + 1e-12)


class ReturnScale(struct.PyTreeNode):
    """The running deviation of a reward's discounted sum, filtered along time."""

    sums: Array  # [B]
    moments: Moments

    @classmethod
    def empty(cls, num_envs: int) -> "ReturnScale":
        return cls(jnp.zeros(num_envs), Moments.empty())

    def add(self, rewards: Array, discounts: Array) -> "ReturnScale":
        """sum ← discount · sum + reward, over [T, B]."""

        def accumulate(sums: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            sums = step[1] * sums + step[0]
            return sums, sums

        sums, history = jax.lax.scan(accumulate, self.sums, (rewards, discounts))
        return ReturnScale(sums, self.moments.add(history))

    def divide(self, rewards: Array) -> Array:
        return rewards / self.moments.deviation


class Standardiser(struct.PyTreeNode):
    """A fixed affine map of observations."""

    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, obs: Array) -> "Standardiser":
        """From observations [T, B, ...]."""
        obs = obs.astype(jnp.float32)
        variance = obs.var((0, 1))
        # The floor keeps an entry that never varied in the sample from drowning the others.
        return cls(obs.mean((0, 1)), jnp.sqrt(variance + 0.01 * variance.mean() + 1e-8))

    @classmethod
    def by_type(cls, obs: Array) -> "Standardiser":
        """Map bytes to [-1, 1], and leave other types as they are."""
        mean, deviation = (127.5, 127.5) if obs.dtype == jnp.uint8 else (0.0, 1.0)
        return cls(jnp.float32(mean), jnp.float32(deviation))

    def __call__(self, obs: Array) -> Array:
        return (obs.astype(jnp.float32) - self.mean) * (1.0 / self.deviation)
