"""Short digests and safe names, from which results get their paths."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from typing import Any

HASH_LENGTH = 12


@cache
def package_versions() -> dict[str, str]:
    return {name: version(name) for name in ("jax", "jaxlib", "flax", "optax", "gymnax")}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:HASH_LENGTH]


def with_packages(program: str, data: str | bool = False) -> str:
    """A program's fingerprint, from its digest and that of any data which it may read later."""
    return digest([program, data, package_versions()])


def folder_name(label: str) -> str:
    return re.sub(r"[^\w.+-]", "-", label)
