"""32-bit hashes of observations, for count tables and tabular learners."""

import math

import jax
import jax.numpy as jnp

from rrm.core.types import Array


def mix(x: Array) -> Array:
    """Scramble uint32 values one to one (the finaliser of MurmurHash3)."""
    x = (x ^ (x >> 16)) * jnp.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * jnp.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def hash_observation(x: Array, batch_axes: int) -> Array:
    """Hash all but the first `batch_axes` axes. Never 0, so that 0 can mean "empty"."""
    size = math.prod(x.shape[batch_axes:])
    flat = x.reshape(*x.shape[:batch_axes], size).astype(jnp.float32) + 0.0  # −0 becomes 0
    bits = jax.lax.bitcast_convert_type(flat, jnp.uint32)
    positions = mix(jnp.arange(1, size + 1, dtype=jnp.uint32))
    return jnp.maximum(mix(mix(bits ^ positions).sum(-1, dtype=jnp.uint32)), 1)
