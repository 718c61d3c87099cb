"""Random recurrent memories and adaptive stacking, reproduced in JAX."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that planning a workflow never pays for JAX.
_FUNCTIONS = {"train": "rrm.pipeline.single", "load_results": "rrm.analysis.table"}
_PACKAGES = ("bonuses", "envs", "memories", "testing")


def __getattr__(name: str) -> Any:
    if name in _FUNCTIONS:
        return getattr(import_module(_FUNCTIONS[name]), name)
    if name in _PACKAGES:
        return import_module(f"rrm.{name}")
    raise AttributeError(f"module 'rrm' has no attribute {name!r}")
