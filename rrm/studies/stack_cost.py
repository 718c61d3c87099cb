"""The poster's table of compute and memory, measured for one stack of T-maze observations."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import pandas as pd

from rrm.config.schemas.stacking_study import StackCostOptions
from rrm.core.types import Array, Tree
from rrm.networks.readers import READERS
from rrm.studies.flops import matrix_flops
from rrm.training.compiler import compiler_options

OBSERVATION_SIZE = 4


def measure(reader: str, size: int, width: int) -> list[dict[str, Any]]:
    """Bytes are what the compiled program holds at once: weights, activations and outputs."""
    network = READERS[reader](width)
    stack = jax.ShapeDtypeStruct((1, size, OBSERVATION_SIZE), jnp.float32)
    params = jax.eval_shape(network.init, jax.random.key(0), stack)

    def act(params: Tree, stack: Array) -> Array:
        return jnp.sum(network.apply(params, stack) ** 2)

    rows = []
    for phase, function in (("acting", act), ("learning", jax.grad(act))):
        program = jax.jit(function).lower(params, stack).compile(compiler_options("none"))
        used: Any = program.memory_analysis()
        held = used.argument_size_in_bytes + used.temp_size_in_bytes + used.output_size_in_bytes
        flops = matrix_flops(function, params, stack)
        rows.append({"reader": reader, "phase": phase, "size": size, "flops": flops, "bytes": held})
    return rows


def exponents(cost: pd.DataFrame) -> pd.DataFrame:
    """p in cost ∝ size^p between the two largest sizes, beside the poster's lower bound."""
    rows = []
    for (reader, phase), here in cost.groupby(["reader", "phase"], sort=False):
        before, last = (here.sort_values("size").iloc[place] for place in (-2, -1))
        bound = 2 if (reader, phase) == ("transformer", "acting") else 1
        for unit in ("flops", "bytes"):
            power = math.log(last[unit] / before[unit], last["size"] / before["size"])
            about = {"reader": reader, "phase": phase, "unit": unit, "from_size": before["size"]}
            rows.append(about | {"exponent": power, "bound": bound, "excess": power - bound})
    return pd.DataFrame(rows)


def compute(given: dict[str, Any]) -> dict[str, Any]:
    options = StackCostOptions.model_validate(given)
    sizes = sorted(set(options.sizes))
    rows = [row for name in READERS for size in sizes for row in measure(name, size, options.width)]
    return {"cost": pd.DataFrame(rows), "exponents": exponents(pd.DataFrame(rows))}
