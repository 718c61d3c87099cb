"""Traces a run's program, and a task, to digests of what they do."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import jax
from jax.interpreters import partial_eval

from rrm.config.run import RunConfig, Section
from rrm.envs.batch import EnvBatch
from rrm.envs.scores import METRICS, best_score
from rrm.envs.stacking import FrameStack
from rrm.identity.host_digest import host_digest
from rrm.identity.lowering import (
    calls_out,
    compiler_flags,
    for_any_backend,
    sha256,
    stablehlo,
    without_names,
)
from rrm.records.hashing import digest
from rrm.training.compiler import compiler_options
from rrm.training.experiment import seed_key
from rrm.training.footprint import largest_array
from rrm.training.parts import build_task
from rrm.training.program import Program
from rrm.training.stage import Stage


@dataclass(frozen=True)
class ProgramTrace:
    """This holds for any seed, length and values of the traced options."""

    digest: str
    opaque: bool  # whether it calls code that JAX can't see into
    used_options: list[str]  # the traced options that any stage reads
    state_bytes: int
    least_bytes: int


@dataclass(frozen=True)
class TaskTrace:
    digest: str
    opaque: bool
    best_scores: list[str]  # what the task says of itself, which is plain Python


@dataclass(frozen=True)
class _Lowered:
    program: Program
    modules: list[str]  # each stage's StableHLO
    used: set[int]  # the positions of the traced values that any stage reads
    largest_bytes: int


def _stages(program: Program) -> list[Stage]:
    def thrice(traced_values: Any, state: Any, count: Any, total: Any) -> Any:
        # JAX drops dead code from a loop of known length, and keeps it in any other.
        return program.chunk.function(traced_values, state, 3, total)

    chunk = replace(program.chunk, function=thrice)
    return [program.init, chunk, program.saving, *program.evaluations]


def _lower(config: RunConfig) -> _Lowered:
    program = Program(config)
    modules, used, largest = [], set(), 0
    for stage in _stages(program):
        closed = stage.traced.jaxpr
        inputs = partial_eval.dce_jaxpr(closed.jaxpr, [True] * len(closed.out_avals))[1]
        used |= set(itertools.compress(range(len(program.traced_values)), inputs))
        modules.append(stablehlo(stage.traced))
        largest = max(largest, largest_array(closed.jaxpr))
    return _Lowered(program, modules, used, largest)


def trace_program(config: RunConfig) -> tuple[ProgramTrace, Program | None]:
    """Return the trace, and the very program that was traced, for a CPU to train.

    There is no such program if it prints, since the trace leaves that out.
    """
    lowerings = for_any_backend(lambda: _lower(config))
    on_cpu = lowerings.by_backend[0]
    program = on_cpu.program
    modules = [module for lowered in lowerings.by_backend for module in lowered.modules]
    used = {position for lowered in lowerings.by_backend for position in lowered.used}
    with jax.default_device(jax.devices("cpu")[0]):
        efforts = [compiler_options(stage.effort) for stage in _stages(program)]
    parts = [*map(without_names, modules), efforts, compiler_flags(), host_digest(program)]
    trace = ProgramTrace(
        digest=sha256(repr([parts, False])),  # every stored hash rests on this very text
        opaque=any(map(calls_out, modules)),
        used_options=[key for at, key in enumerate(program.parts.traced_options) if at in used],
        state_bytes=program.state_bytes,
        least_bytes=max(program.state_bytes, on_cpu.largest_bytes),
    )
    return trace, None if lowerings.silenced else program


def trace_task(env: Section, stack: Section | None = None) -> TaskTrace:
    """Trace all that a program can know of a task, which it steps only through `EnvBatch`."""
    with jax.default_device(jax.devices("cpu")[0]):
        task = build_task(env, stack)

    def lower() -> tuple[str, list[Any]]:
        envs = EnvBatch(task, 2)
        batch = jax.eval_shape(envs.initial_state)
        traced = jax.jit(envs.step).trace(seed_key(0), batch, batch.step.prev_action)
        declared = [
            vars(envs.actions),
            int(task.num_hidden_states),
            task.options.gamma,
            isinstance(task, FrameStack),
            sorted(traced.out_info[1].diagnostics),
        ]
        return stablehlo(traced), declared

    lowered = for_any_backend(lower).by_backend
    return TaskTrace(
        digest=digest([(without_names(module), declared) for module, declared in lowered]),
        opaque=any(calls_out(module) for module, _ in lowered),
        best_scores=[f"{best_score(task, metric):.6g}" for metric in METRICS],
    )
