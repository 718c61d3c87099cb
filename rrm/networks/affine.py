"""A dense layer whose gradient is arranged for XLA's CPU kernels."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from rrm.core.types import Array


@jax.custom_vjp
def affine(x: Array, kernel: Array, bias: Array) -> Array:
    """[N, D], [D, K], [K] -> [N, K]."""
    return x @ kernel + bias


def _forward(x: Array, kernel: Array, bias: Array) -> tuple[Array, tuple[Array, Array]]:
    return x @ kernel + bias, (x, kernel)


def _backward(saved: tuple[Array, Array], d_out: Array) -> tuple[Array, Array, Array]:
    x, kernel = saved
    if d_out.shape[1] < x.shape[1]:
        # Transposing the left factor costs more than the product, so that is the narrower one.
        d_kernel = jax.lax.optimization_barrier(d_out.T @ x).T
    else:
        d_kernel = x.T @ d_out
    return d_out @ kernel.T, d_kernel, jnp.ones(len(x)) @ d_out  # faster than a sum over rows


affine.defvjp(_forward, _backward)


class Dense(nn.Dense):
    """Its name and its weights are Flax's, as stored runs have them."""

    @nn.compact
    def __call__(self, x: Array) -> Array:
        kernel = self.param("kernel", self.kernel_init, (x.shape[-1], self.features), jnp.float32)
        bias = self.param("bias", self.bias_init, (self.features,), jnp.float32)
        rows = x.reshape(-1, x.shape[-1]).astype(jnp.float32)
        return affine(rows, kernel, bias).reshape(*x.shape[:-1], self.features)
