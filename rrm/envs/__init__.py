"""Tasks as gymnax environments, and the wrappers around them."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that reading `clock_solver` needs no JAX.
_PUBLIC = {
    "make": "factory",
    "FrameStack": "stacking",
    "AdaptiveStack": "stacking",
    "SingleDone": "single_done",
}


def __getattr__(name: str) -> Any:
    if name in _PUBLIC:
        return getattr(import_module(f"rrm.envs.{_PUBLIC[name]}"), name)
    raise AttributeError(f"module 'rrm.envs' has no attribute {name!r}")
