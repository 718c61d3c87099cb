"""Section 4: fixed points, step sizes, order and memory length of the TRU and the GRU."""

from typing import Annotated, Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from pydantic import Field

from rrm.computations.base import Columns, Computation, Outputs, numbers
from rrm.config.schemas.base import Count, MemoryOptions, Options
from rrm.core.statistics import unit_norm
from rrm.core.types import Array, Tree
from rrm.memories.base import Memory, unit_columns
from rrm.memories.gru import FrozenGRU
from rrm.memories.trace import Trace, TraceOptions
from rrm.memories.tru import TRU, TRUOptions, tru_step
from rrm.training.compiler import compiler_options
from rrm.training.experiment import seed_key

SETTLED = 1e-4  # a step smaller than this counts as none
PULLS = np.arange(1, 41) / 10  # the ‖z‖ that are tried
IMAGE_SIZE = 10 * 10 * 3


class MemoryDynamicsOptions(Options):
    size: Annotated[int, Field(ge=2)] = 64
    """Length of the state."""
    input_size: Annotated[int, Field(ge=2)] = 32
    """Length of the unit-norm inputs."""
    draws: Count = 256
    """Random memories, each with inputs of its own."""
    steps: Annotated[int, Field(ge=10)] = 300
    """Length of each sequence."""


class AmplifiedGRU(FrozenGRU):
    """Four times the usual recurrent gain, to show where a GRU stops settling."""

    def init(self, key: Array, input_size: int) -> Tree:
        params = super().init(key, input_size)
        return params | {"recurrent": 4 * params["recurrent"]}


def _memories(size: int) -> dict[str, Memory]:
    trus = {f"TRU, gain {gain:g}": TRU(TRUOptions(size=size, gain=gain)) for gain in (1, 0.25, 0.1)}
    return trus | {
        "GRU": FrozenGRU(MemoryOptions(size=size)),
        "GRU, recurrent gain 4": AmplifiedGRU(MemoryOptions(size=size)),
        "Trace": Trace(TraceOptions(size=size)),
    }


def _over_draws(function: Any, options: MemoryDynamicsOptions) -> list[np.ndarray]:
    keys = jax.random.split(seed_key(0), options.draws)
    run = jax.jit(jax.vmap(function), compiler_options=compiler_options("light"))
    return [np.asarray(x) for x in run(keys)]


def pull_table(options: MemoryDynamicsOptions) -> pd.DataFrame:
    """The TRU under a repeated z of each length: the worst case over draws."""

    def draw(key: Array) -> tuple[Array, ...]:
        start, target = unit_norm(jax.random.normal(key, (2, options.size)))
        z, h = jnp.outer(PULLS, target), jnp.tile(start, (len(PULLS), 1))
        h = jax.lax.fori_loop(0, options.steps, lambda _, h: tru_step(h, z), h)
        square_on = unit_norm(start - target * (start @ target))  # here ‖z⊥‖ = ‖z‖
        step = jnp.linalg.norm(tru_step(square_on, z) - square_on, axis=1)
        return jnp.linalg.norm(h - target, axis=1), step

    distance, step = _over_draws(draw, options)
    return pd.DataFrame({"pull": PULLS, "distance": distance.max(0), "step": step.max(0)})


def input_table(options: MemoryDynamicsOptions) -> pd.DataFrame:
    """The paper's two statements as written: for unit inputs, through unit columns.

    Each matrix is as wide as PointMaze's image, and gets a random input and its worst one.
    """

    def draw(key: Array) -> tuple[Array, ...]:
        start_key, input_key, matrix_key = jax.random.split(key, 3)
        matrix = unit_columns(matrix_key, IMAGE_SIZE, options.size)
        random = unit_norm(jax.random.normal(input_key, (IMAGE_SIZE,)))
        worst = jnp.linalg.svd(matrix, full_matrices=False)[0][:, 0]
        z = jnp.stack([random, worst]) @ matrix
        start = jnp.tile(unit_norm(jax.random.normal(start_key, (options.size,))), (2, 1))
        h = jax.lax.fori_loop(0, options.steps, lambda _, h: tru_step(h, z), start)
        moves = (z, h - unit_norm(z), tru_step(start, z) - start)
        return tuple(jnp.linalg.norm(move, axis=1) for move in moves)

    pull, distance, step = (x.ravel() for x in _over_draws(draw, options))
    kinds = ["random", "worst"] * options.draws
    return pd.DataFrame({"input": kinds, "pull": pull, "distance": distance, "step": step})


def dynamics(
    memory: Memory, options: MemoryDynamicsOptions
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Reads five sequences: random; that with one input changed; with two swapped; unrelated;
    and one input repeated. Differences are relative to that between unrelated histories."""
    lead, steps = 50, options.steps

    def draw(key: Array) -> tuple[Array, ...]:
        memory_key, input_key = jax.random.split(key)
        params = memory.init(memory_key, options.input_size)
        base, other = unit_norm(jax.random.normal(input_key, (2, lead + steps, options.input_size)))
        swapped = base.at[lead - 1].set(base[lead]).at[lead].set(base[lead - 1])
        repeated = jnp.broadcast_to(base[0], base.shape)
        inputs = jnp.stack([base, base.at[lead].set(other[lead]), swapped, other, repeated], 1)
        starts = jnp.zeros(inputs.shape[:2], bool).at[0].set(True)
        states = memory.unroll(params, jnp.zeros((5, options.size)), inputs, starts)
        apart = jnp.linalg.norm(states[lead:, 1:4] - states[lead:, :1], axis=-1)
        moves = jnp.linalg.norm(jnp.diff(states, axis=0), axis=-1)
        return apart[:, 0], apart[0, 1] / apart[:, 2].mean(), moves[:, 0].max(), moves[:steps, 4]

    changed, order, largest_step, settling = _over_draws(draw, options)
    remaining = np.median(changed / changed[:, :1], 0)
    faded = np.flatnonzero(remaining < 0.01)
    curves = {"lag": np.arange(steps), "remaining": remaining, "settling": np.median(settling, 0)}
    return pd.DataFrame(curves), {
        "settled": np.mean(settling[:, -1] < SETTLED),
        "largest_step": largest_step.max(),
        "order_effect": np.median(order),
        "memory_length": faded[0] if len(faded) else np.nan,
    }


class MemoryDynamics(Computation):
    Options = MemoryDynamicsOptions

    def tables(self) -> dict[str, Columns]:
        pulls, named = numbers("pull", "distance", "step"), {"memory": [*_memories(1)]}
        return {
            "pulls": pulls,
            "inputs": pulls | {"input": ["random", "worst"]},
            "curves": numbers("lag", "remaining", "settling") | named,
            "summary": numbers("settled", "largest_step", "order_effect", "memory_length") | named,
        }

    def compute(self) -> Outputs:
        options = self.options
        found = {
            name: dynamics(memory, options) for name, memory in _memories(options.size).items()
        }
        return {
            "pulls": pull_table(options),
            "inputs": input_table(options),
            "curves": pd.concat(curves.assign(memory=name) for name, (curves, _) in found.items()),
            "summary": pd.DataFrame({"memory": name} | row for name, (_, row) in found.items()),
        }
