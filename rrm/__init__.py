"""rrm reproduces random recurrent memories and adaptive stacking in JAX.

docs/api.md lists the public names.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import rrm.config.imports  # noqa: F401 (it notes the time)

if TYPE_CHECKING:
    from rrm import bonuses, envs, memories, testing
    from rrm.analysis.table import load_results
    from rrm.pipeline.check import check
    from rrm.pipeline.compare import compare
    from rrm.pipeline.single import train

__all__ = ["bonuses", "check", "compare", "envs", "load_results", "memories", "testing", "train"]

_MODULES = {
    "check": "rrm.pipeline.check",
    "compare": "rrm.pipeline.compare",
    "load_results": "rrm.analysis.table",
    "train": "rrm.pipeline.single",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that `rrm --help` doesn't wait for JAX."""
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    if name in __all__:
        return import_module(f"rrm.{name}")
    raise AttributeError(f"module 'rrm' has no attribute {name!r}")
