"""The poster's table of compute and memory, measured for one stack of T-maze observations."""

import math
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import pandas as pd
from pydantic import Field

from rrm.computations.base import Columns, Computation, Outputs, numbers
from rrm.computations.flops import matrix_flops
from rrm.config.schemas.base import Count, Options
from rrm.core.types import Array, Tree
from rrm.networks.readers import READERS
from rrm.training.compiler import compiler_options

OBSERVATION_SIZE = 4


class StackCostOptions(Options):
    sizes: list[Count] = Field(default=[2, 8, 32, 128, 512, 2048, 4096], min_length=2)
    """Stack sizes at which each reader's cost is measured."""
    width: Annotated[int, Field(ge=4, multiple_of=4)] = 128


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


class StackCost(Computation):
    Options = StackCostOptions

    def tables(self) -> dict[str, Columns]:
        about = {"reader": [*READERS], "phase": ["acting", "learning"]}
        powers = numbers("from_size", "exponent", "bound", "excess") | {"unit": ["flops", "bytes"]}
        return {"cost": numbers("size", "flops", "bytes") | about, "exponents": powers | about}

    def compute(self) -> Outputs:
        options = self.options
        sizes = sorted(set(options.sizes))
        rows = [
            row for name in READERS for size in sizes for row in measure(name, size, options.width)
        ]
        return {"cost": pd.DataFrame(rows), "exponents": exponents(pd.DataFrame(rows))}
