"""Exploration bonuses. `make` gives one for a training loop of your own."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Late, so that an edit of it has no run traced again.
    if name == "make":
        return import_module("rrm.bonuses.standalone").make
    raise AttributeError(f"module 'rrm.bonuses' has no attribute {name!r}")
