"""What the checks share."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rrm.core.types import Tree
from rrm.training.compiler import compiler_options


class CheckError(AssertionError):
    """A component breaks its contract."""


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise CheckError(problem)


def run_once(function: Any, *arguments: Any) -> Any:
    return jax.jit(function, compiler_options=compiler_options("none"))(*arguments)


def close(first: Tree, second: Tree) -> bool:
    pairs = zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    return all(np.allclose(a, b, rtol=1e-3, atol=1e-4) for a, b in pairs)


def layout(tree: Tree) -> Tree:
    return jax.tree.map(lambda x: (jnp.shape(x), jnp.result_type(x).name), tree)
