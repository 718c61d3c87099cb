"""Counts the matrix FLOPs of a JAX function. XLA's own count takes a scan's body only once."""

import math
from collections.abc import Callable
from typing import Any

import jax
from jax.extend import core


def _count(jaxpr: core.Jaxpr, while_trips: int | None) -> int:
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
            inner = sum(_count(body, while_trips) for body in core.jaxprs_in_params(params))
            trips = while_trips if name == "while" else params["length"] if name == "scan" else 1
            if inner and trips is None:
                raise ValueError("A while loop has matmuls, so give its number of trips.")
            total += inner * (trips or 0)
    return total


def matrix_flops(
    function: Callable[..., Any], *arguments: Any, while_trips: int | None = None
) -> int:
    """Multiplications and additions in matmuls and convolutions."""
    return _count(jax.make_jaxpr(function)(*arguments).jaxpr, while_trips)
