"""Tasks as gymnax environments, and the wrappers around them."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Late, so that reading `clock_solver` needs no JAX.
    if name == "make":
        return import_module("rrm.envs.factory").make
    raise AttributeError(f"module 'rrm.envs' has no attribute {name!r}")
