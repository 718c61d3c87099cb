"""Random recurrent memories: fixed functions of an episode's history."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Late, so that an edit of the TRU has only its own runs traced again.
    if name == "tru_step":
        return import_module("rrm.memories.tru").tru_step
    raise AttributeError(f"module 'rrm.memories' has no attribute {name!r}")
