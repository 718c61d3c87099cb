"""Elliptical novelty: φᵀC⁻¹φ, where C = ridge · I + Σ φφᵀ over earlier arrivals.

For one-hot φ it is 1 / (ridge + visits).
"""

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular

from rrm.core.types import Array, where


def unvisited(batch: int, size: int, ridge: float) -> Array:
    """C⁻¹ [B, D, D] before any arrival."""
    return jnp.tile(jnp.eye(size) / ridge, (batch, 1, 1))


def episodic(inverse: Array, features: Array, starts: Array, ridge: float) -> tuple[Array, Array]:
    """C⁻¹ [B, D, D], φ [T, B, D], [T, B] -> the next C⁻¹, by Sherman–Morrison, and scores."""
    empty = unvisited(1, features.shape[-1], ridge)

    def visit(inverse: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        phi, start = step
        u = jnp.einsum("bi,bij->bj", phi, inverse, precision="highest")  # not a GPU's TF32
        u, inverse = where(start, (phi / ridge, empty), (u, inverse))
        # Rounding could make it negative where a long φ has often been repeated.
        score = jnp.maximum(jnp.sum(u * phi, -1), 1e-9)
        return inverse - u[:, :, None] * (u / (1 + score[:, None]))[:, None], score

    return jax.lax.scan(visit, inverse, (features, starts))


@jax.default_matmul_precision("highest")  # W's large directions would drown its small ones in TF32
def lifetime(root: Array, features: Array) -> tuple[Array, Array]:
    """W [D, D] with C⁻¹ = WᵀW, φ [..., D] -> W once C has them all, and their scores under it.

    C itself would lose its small eigenvalues to rounding as it grew. W keeps every score positive.
    """
    flat = features.reshape(-1, len(root))
    whitened = flat @ root.T
    growth = jnp.linalg.cholesky(jnp.eye(len(root)) + whitened.T @ whitened)
    root = solve_triangular(growth, root, lower=True)
    return root, jnp.sum((flat @ root.T) ** 2, -1).reshape(features.shape[:-1])
