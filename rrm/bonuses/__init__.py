"""This package holds the exploration bonuses. `make` gives one for a training loop of your own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rrm.bonuses.standalone import make

__all__ = ["make"]


def __getattr__(name: str) -> Any:
    """Import `make` on first use, so that an edit of it has no program traced again."""
    if name == "make":
        return import_module("rrm.bonuses.standalone").make
    raise AttributeError(f"module 'rrm.bonuses' has no attribute {name!r}")
