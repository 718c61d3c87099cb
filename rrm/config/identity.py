"""A run's identity: a hash of its config, its source and the numerical libraries' versions."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rrm.config import registry
from rrm.config.run import RunConfig
from rrm.config.sources import Sources

RUNS = Path("results/runs")
HASH_LENGTH = 12


@cache
def package_versions() -> dict[str, str]:
    return {name: version(name) for name in ("jax", "jaxlib", "flax", "optax", "gymnax")}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:HASH_LENGTH]


class Hasher:
    """Reads each source file once, however many runs it hashes."""

    def __init__(self, root: Path) -> None:
        self.sources = Sources(root)
        self._code: dict[tuple[Any, ...], list[str]] = {}

    def code(self, config: RunConfig) -> list[str]:
        names = tuple((kind, section["name"]) for kind, section in config.sections().items())
        key = (names, config.evaluate is None)
        if key not in self._code:
            components = [registry.find(*name) for name in names]
            roots = ["rrm.training.lockstep", *(m for part in components for m in part.modules)]
            if config.evaluate is not None:
                roots.append("rrm.training.evaluation")
            self._code[key] = [self.sources.digest(roots), *(part.path for part in components)]
        return self._code[key]

    def __call__(self, config: RunConfig) -> str:
        return digest([config.model_dump(mode="json"), self.code(config), package_versions()])


def folder_name(label: str) -> str:
    return re.sub(r"[^\w.+-]", "-", label)


def run_directory(config: RunConfig, run_hash: str) -> Path:
    return (
        RUNS / folder_name(config.task) / folder_name(config.method) / f"{config.seed}-{run_hash}"
    )
