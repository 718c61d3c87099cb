"""Remembers what tracing has found. The package comes with the answers for its own scales."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rrm.records import files
from rrm.records.cache import cache_dir

Answer = dict[str, Any]
SHIPPED = Path(__file__).with_name("shipped.json")


@cache
def _shipped() -> dict[str, Answer]:
    return json.loads(SHIPPED.read_bytes())["answers"]


def _path(key: str) -> Path:
    return cache_dir() / "traces" / f"{key}.json"


def recall(key: str) -> Answer | None:
    try:
        return json.loads(_path(key).read_bytes())
    except (OSError, ValueError):
        return _shipped().get(key)


def remember(key: str, answer: Answer | None) -> None:
    with suppress(OSError):  # it is only a cache
        files.write_json(_path(key), answer)


def distrust(key: str) -> None:
    """Have the next plan trace this again, even if the package has an answer."""
    remember(key, None)
