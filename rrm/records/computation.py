"""A finished computation is a folder with study.json, and the tables and pictures that it lists."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rrm.records import files
from rrm.upgrades.records import upgrade_computation

COMPUTATION_MANIFEST = "study.json"


def write_computation(
    directory: Path, about: Mapping[str, Any], contents: Mapping[str, bytes]
) -> None:
    for file, content in contents.items():
        files.write_bytes(directory / file, content)
    files.write_manifest(directory / COMPUTATION_MANIFEST, about, list(contents))


def read_computation(directory: Path) -> dict[str, Any]:
    return files.read_manifest(directory / COMPUTATION_MANIFEST, upgrade_computation)
