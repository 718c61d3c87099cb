"""Results get their paths from these short digests and safe names."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from typing import Any

HASH_LENGTH = 12


@cache
def package_versions() -> dict[str, str]:
    """Return the versions that are part of every hash."""
    return {name: version(name) for name in ("jax", "jaxlib", "flax", "optax", "gymnax")}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:HASH_LENGTH]


def folder_name(label: str) -> str:
    return re.sub(r"[^\w.+-]", "-", label)
