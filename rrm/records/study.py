"""A finished computation: study.json, and the tables and pictures that it lists."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rrm.records import files

STUDY_MANIFEST = "study.json"


def write_study(
    directory: Path, name: str, options: Mapping[str, Any], contents: Mapping[str, bytes]
) -> None:
    for file, content in contents.items():
        files.write_bytes(directory / file, content)
    fields = {"name": name, "options": options}
    files.write_manifest(directory / STUDY_MANIFEST, fields, list(contents))


def read_study(directory: Path) -> dict[str, Any]:
    return files.read_manifest(directory / STUDY_MANIFEST)
