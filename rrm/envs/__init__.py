"""Tasks are gymnax environments. This package holds them, and the wrappers around them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rrm.envs.factory import make
    from rrm.envs.single_done import SingleDone
    from rrm.envs.stacking import AdaptiveStack, FrameStack

__all__ = ["AdaptiveStack", "FrameStack", "SingleDone", "make"]

_MODULES = {
    "make": "factory",
    "FrameStack": "stacking",
    "AdaptiveStack": "stacking",
    "SingleDone": "single_done",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that `clock_solver` needs no JAX."""
    if name in _MODULES:
        return getattr(import_module(f"rrm.envs.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'rrm.envs' has no attribute {name!r}")
