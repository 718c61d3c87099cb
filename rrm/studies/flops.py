"""Counts the matrix FLOPs of a JAX function. XLA's own count takes a scan's body only once."""

import math
from collections.abc import Callable
from typing import Any

import jax
from jax.extend import core


def _count(jaxpr: core.Jaxpr) -> int:
    total = 0
    for equation in jaxpr.eqns:
        name, params = equation.primitive.name, equation.params
        shapes = [getattr(x.aval, "shape", ()) for x in (*equation.invars, *equation.outvars)]
        if name == "dot_general":
            summed = math.prod(shapes[0][axis] for axis in params["dimension_numbers"][0][0])
            total += 2 * summed * math.prod(shapes[-1])
        elif name == "conv_general_dilated":
            outputs = shapes[1][params["dimension_numbers"].rhs_spec[0]]
            total += 2 * math.prod(shapes[1]) // outputs * math.prod(shapes[-1])
        else:
            inner = sum(map(_count, core.jaxprs_in_params(params)))
            if inner and name == "while":
                raise ValueError("A while loop with matmuls has no fixed count.")
            total += inner * (params["length"] if name == "scan" else 1)
    return total


def matrix_flops(function: Callable[..., Any], *arguments: Any) -> int:
    """Multiplications and additions in matmuls and convolutions."""
    return _count(jax.make_jaxpr(function)(*arguments).jaxpr)
