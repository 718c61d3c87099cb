"""Lowers JAX functions to StableHLO, and hashes that without its names."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar
from unittest import mock

import jax

Result = TypeVar("Result")

_FUNCTION = re.compile(r"^  func\.func \w+ @(\S+?)(\(.*?^  })$", re.MULTILINE | re.DOTALL)
_CALL = re.compile(r"(?<!custom_)call @([^\s(]+)")
_LABELS = re.compile(r'jax\.result_info = "[^"]*"|backend_config = "\d+"')
# The calls that are excepted belong to jaxlib, whose version is in the hash.
_OPAQUE = re.compile(
    r"custom_call @(?!lapack_|mhlo\.|chlo\.|stablehlo\.|xla\.|Sharding|ApproxTopK)"
)
# These say where and on how many threads a program runs, or what is logged.
_HARMLESS_FLAGS = re.compile(r"xla_(gpu|dump|force_host)|thread|parallel")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def stablehlo(traced: Any) -> str:
    return str(traced.lower(lowering_platforms=("cpu",)).as_text())


def without_names(module: str) -> str:
    """Return a digest of StableHLO, in which each function is named by the digest of its body."""
    bodies = dict(_FUNCTION.findall(_LABELS.sub("", module)))

    @cache
    def name(function: str) -> str:
        return sha256(_CALL.sub(lambda call: name(call[1]), bodies[function]))

    return name("main")


def calls_out(module: str) -> bool:
    """Return whether StableHLO calls code that it doesn't contain, such as a Python callback."""
    return bool(_OPAQUE.search(module))


def xla_flags() -> list[str]:
    """Return those of XLA_FLAGS that can change a result."""
    flags = os.environ.get("XLA_FLAGS", "").split()
    return sorted(flag for flag in flags if not _HARMLESS_FLAGS.search(flag))


def compiler_flags() -> list[Any]:
    """Return what changes compiled code without reaching StableHLO."""
    own = {k: x for k, x in jax.config.values.items() if re.search("optimiz|fitting", k)}
    return [xla_flags(), sorted(own.items())]


@dataclass(frozen=True)
class Lowerings(Generic[Result]):
    by_backend: list[Result]  # for a CPU, and for a GPU too if the code tells them apart
    silenced: bool  # whether the code prints, which these lowerings leave out


def for_any_backend(lower: Callable[[], Result]) -> Lowerings[Result]:
    """Call `lower` so that its result is the same on every machine, whatever it prints."""
    with (
        jax.default_device(None),
        mock.patch("jax.default_backend", return_value="cpu") as backend,
        mock.patch("jax.debug.print", return_value=None) as prints,
        mock.patch("jax.debug.callback", return_value=None) as callbacks,
    ):
        results = [lower()]
        if backend.called:
            backend.return_value = "gpu"
            jax.clear_caches()
            results.append(lower())
    silenced = prints.called or callbacks.called
    if backend.called or silenced:
        jax.clear_caches()  # or later traces would reuse these
    return Lowerings(results, silenced)
