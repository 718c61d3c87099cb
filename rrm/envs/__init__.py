"""Tasks as gymnax environments, and the wrappers around them."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Late, so that a task's runs don't depend on how names are looked up.
    if name == "make":
        return import_module("rrm.envs.factory").make
    raise AttributeError(f"module 'rrm.envs' has no attribute {name!r}")
