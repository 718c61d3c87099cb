"""The one GRU: policy core, frozen target and predictor.

    r = σ(x_r + h U_r)    z = σ(x_z + h U_z)    n = tanh(x_n + r · h U_n)    h' = n + z (h − n)

Only h U is inside the time scan. The gradient is written by hand so that the backward scan
carries only dh, and U's gradient is one large matmul afterwards.
"""

import jax
import jax.numpy as jnp

from rrm.core.types import Array, Tree, shift_in
from rrm.memories.base import Memory


def orthogonal_gates(key: Array, size: int) -> Array:
    """U [H, 3H]: an orthogonal matrix for each gate."""
    return jax.random.orthogonal(key, size, (3,)).transpose(1, 0, 2).reshape(size, 3 * size)


def _cell(kernel: Array, h: Array, projected: Array) -> tuple[Array, tuple[Array, Array, Array]]:
    """h', and what its gradient needs: (r and z side by side, n, h U_n)."""
    size = len(kernel)
    recurrent = h @ kernel
    gates = jax.nn.sigmoid(projected[..., : 2 * size] + recurrent[..., : 2 * size])
    h_n = recurrent[..., 2 * size :]
    n = jnp.tanh(projected[..., 2 * size :] + gates[..., :size] * h_n)
    return n + gates[..., size:] * (h - n), (gates, n, h_n)


def gru_step(kernel: Array, h: Array, projected: Array) -> Array:
    return _cell(kernel, h, projected)[0]


def _forward(kernel: Array, h: Array, projected: Array, keep: Array) -> tuple[Array, Tree]:
    def advance(h: Array, step: tuple[Array, Array]) -> tuple[Array, Tree]:
        h, saved = _cell(kernel, h, step[0])
        # Masking for the next step keeps the cell from overwriting its own input, which XLA
        # would compile to scalar code, three times slower.
        return h * step[1], (h, saved)

    states, saved = jax.lax.scan(advance, h * keep[0], (projected, jnp.roll(keep, -1, 0)))[1]
    return states, (kernel, shift_in(h, states) * keep, keep, *saved)


def _backward(saved: Tree, d_states: Array) -> tuple[Array, Array, Array, Array]:
    kernel, before, keep, gates, n, h_n = saved
    size, transposed = len(kernel), kernel.T
    r, z = gates[..., :size], gates[..., size:]
    # Every gradient inside a step is dh times a factor that is known beforehand.
    by_n = (1 - z) * (1 - n * n)
    factors = jnp.stack([by_n * h_n * r * (1 - r), (before - n) * z * (1 - z), by_n * r], axis=2)

    def retreat(later: Array, step: Tree) -> tuple[Array, Array]:
        d_state, factors, z, keep = step
        dh = later + d_state
        d_recurrent = (factors * dh[:, None]).reshape(-1, 3 * size)
        return (dh * z + d_recurrent @ transposed) * keep, dh

    steps = (d_states, factors, z, keep)
    d_first, dh = jax.lax.scan(retreat, jnp.zeros_like(before[0]), steps, reverse=True)
    d_recurrent = (factors * dh[:, :, None]).reshape(*dh.shape[:2], 3 * size)
    d_kernel = before.reshape(-1, size).T @ d_recurrent.reshape(-1, 3 * size)
    d_projected = jnp.concatenate([d_recurrent[..., : 2 * size], by_n * dh], axis=-1)
    return d_kernel, d_first, d_projected, jnp.zeros_like(keep)


@jax.custom_vjp
def _unroll(kernel: Array, h: Array, projected: Array, keep: Array) -> Array:
    return _forward(kernel, h, projected, keep)[0]


_unroll.defvjp(_forward, _backward)


def gru_unroll(kernel: Array, h: Array, projected: Array, starts: Array) -> Array:
    """[H, 3H], [B, H], [T, B, 3H], [T, B] -> states [T, B, H], restarting from 0 at each start."""
    keep = 1.0 - starts[..., None].astype(h.dtype)
    if len(starts) == 1:
        return gru_step(kernel, h * keep[0], projected[0])[None]
    return _unroll(kernel, h, projected, keep)


class FrozenGRU(Memory):
    def init(self, key: Array, input_size: int) -> Tree:
        input_key, recurrent_key = jax.random.split(key)
        return {
            # Unit variance here is the usual 1/K for inputs whose entries have unit variance.
            "input": jax.random.normal(input_key, (input_size, 3 * self.options.size)),
            "recurrent": orthogonal_gates(recurrent_key, self.options.size),
        }

    def project(self, params: Tree, x: Array) -> Array:
        return x @ params["input"]

    def step(self, params: Tree, state: Array, projected: Array) -> Array:
        return gru_step(params["recurrent"], state, projected)
