"""A fingerprint of what a run does, whatever its seed, its length and its traced values."""

import hashlib
import itertools
import os
import re
from dataclasses import replace
from functools import cache
from typing import Any
from unittest import mock

import jax
from jax.interpreters import partial_eval

from rrm.config.run import RunConfig
from rrm.probing import sources
from rrm.probing.rehearsal import rehearse
from rrm.records.hashing import with_packages
from rrm.training.compiler import compiler_options
from rrm.training.exported import export
from rrm.training.footprint import largest_array
from rrm.training.program import Program
from rrm.training.stage import Stage

_FUNCTION = re.compile(r"^  func\.func \w+ @(\S+?)(\(.*?^  })$", re.MULTILINE | re.DOTALL)
_CALL = re.compile(r"(?<!custom_)call @([^\s(]+)")
_LABELS = re.compile(r'jax\.result_info = "[^"]*"|backend_config = "\d+"')
_OPAQUE = re.compile(r"custom_call @(?!lapack_)")
# These say where and on how many threads a program runs, or what is logged.
_HARMLESS_FLAGS = re.compile(r"xla_(gpu|dump|force_host)|thread|parallel")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _without_names(module: str) -> str:
    """A digest of StableHLO, in which each function is named by the digest of its body."""
    bodies = dict(_FUNCTION.findall(_LABELS.sub("", module)))

    @cache
    def name(function: str) -> str:
        return _hash(_CALL.sub(lambda call: name(call[1]), bodies[function]))

    return name("main")


def _stages(program: Program) -> list[Stage]:
    def thrice(traced_values: Any, state: Any, count: Any, total: Any) -> Any:
        # JAX drops dead code from a loop of known length, and keeps it in any other.
        return program.chunk.function(traced_values, state, 3, total)

    chunk = replace(program.chunk, function=thrice)
    return [program.init, chunk, program.saving, *program.evaluations]


def _lowered(config: RunConfig) -> tuple[Program, list[str], set[int], int]:
    """The program, each stage's StableHLO and constants, the knobs that any stage uses, and the
    bytes of the largest array."""
    program, texts, used, largest = Program(config), [], set(), 0
    for stage in _stages(program):
        closed = stage.traced.jaxpr
        inputs = partial_eval.dce_jaxpr(closed.jaxpr, [True] * len(closed.out_avals))[1]
        used |= set(itertools.compress(range(len(program.traced_values)), inputs))
        texts.append(stage.traced.lower(lowering_platforms=("cpu",)).as_text())
        largest = max(largest, largest_array(closed.jaxpr))
    return program, texts, used, largest


def _flags() -> list[Any]:
    """What changes compiled code without reaching StableHLO."""
    xla = [x for x in os.environ.get("XLA_FLAGS", "").split() if not _HARMLESS_FLAGS.search(x)]
    own = {k: x for k, x in jax.config.values.items() if re.search("optimiz|fitting", k)}
    return [sorted(xla), sorted(own.items())]


def _source(config: RunConfig, program: Program) -> str:
    """For a program that calls out of StableHLO: its code, and its options but for the knobs."""
    parts: list[Any] = [sources.definitions_digest(Program)]
    for key, kind, section in config.components():
        fixed = {
            x: y for x, y in section.items() if f"{key}.{x}" not in program.parts.traced_options
        }
        parts += [sources.component(kind, fixed.pop("name")), fixed]
    return repr(parts)


def fingerprint(given: dict[str, Any]) -> dict[str, Any]:
    config = RunConfig.model_validate(given)
    with jax.default_device(None), mock.patch("jax.default_backend", return_value="cpu") as backend:
        program, texts, used, largest = _lowered(config)
        if backend.called:  # it has another branch for GPUs
            backend.return_value = "gpu"
            jax.clear_caches()
            _, others, also_used, _ = _lowered(config)
            texts, used, backend.return_value = texts + others, used | also_used, "cpu"
            jax.clear_caches()
        efforts = [compiler_options(stage.effort) for stage in _stages(program)]
    opaque = any(map(_OPAQUE.search, texts))
    parts = [*map(_without_names, texts), efforts, _flags(), rehearse(program)]
    digest = _hash(repr([parts, opaque and _source(config, program)]))
    least_bytes = max(program.state_bytes, largest)
    if not opaque:
        with jax.default_device(None), mock.patch("jax.default_backend", return_value="cpu"):
            export(program, sorted(used), least_bytes, with_packages(digest))
    return {
        "digest": digest,
        "opaque": opaque,
        "knobs": [key for index, key in enumerate(program.parts.traced_options) if index in used],
        "state_bytes": program.state_bytes,
        "least_bytes": least_bytes,
    }
