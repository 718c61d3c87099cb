"""The generated file of a scale's tuning: every trial's scores, and the values chosen."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from rrm.config.errors import UserError

FORMAT = 1
TUNING = Path("tuning")


class Trial(BaseModel):
    values: dict[str, Any]  # by `--set` key
    scores: list[float | None]  # each seed's area under the curve
    diverged: int = 0


class Choice(BaseModel):
    """The tuning of one method on one task."""

    scale: str
    agent: str
    bonus: str
    chosen: dict[str, Any]
    replaced: dict[str, Any] = Field(default_factory=dict)  # what params.yaml had for those keys
    digest: str  # of its runs' hashes
    fingerprint: str | None = None  # of its first trial's program. Release 0.1 wrote none.
    steps: int
    seconds: float
    commits: list[str | None]
    trials: list[Trial]

    def still_standing(self, written: dict[str, Any]) -> dict[str, Any]:
        """The chosen values, but for those that params.yaml has been given a new value for."""
        return {
            key: value
            for key, value in self.chosen.items()
            if _comparable(written.get(key)) == _comparable(self.replaced.get(key))
        }


def _comparable(value: Any) -> Any:
    """A number means the same in quotes."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


@dataclass(frozen=True)
class Choices:
    cells: dict[str, Choice] = field(default_factory=dict)  # by `task/method`

    def of(self, task: str, method: str) -> Choice | None:
        return self.cells.get(f"{task}/{method}")

    def dump(self) -> dict[str, Any]:
        cells = {name: self.cells[name].model_dump() for name in sorted(self.cells)}
        return {"format": FORMAT, "cells": cells}


def choices_file(scale: str) -> Path:
    return TUNING / f"{scale}.json"


def parse_choices(data: Any, origin: Path) -> Choices:
    try:
        if data["format"] != FORMAT:
            raise UserError(f"{origin}: this rrm reads format {FORMAT}, not {data['format']!r}.")
        return Choices({name: Choice.model_validate(c) for name, c in data["cells"].items()})
    except (ValidationError, KeyError, TypeError, AttributeError):
        raise UserError(
            f"{origin}: can't be read. Restore it from git, or delete it and run `snakemake tune`."
        ) from None


def load_choices(root: Path, scales: list[str]) -> Choices:
    """A later scale's choices replace an earlier one's, cell by cell."""
    cells: dict[str, Choice] = {}
    for path in map(choices_file, scales):
        if (root / path).exists():
            try:
                data = json.loads((root / path).read_bytes())
            except ValueError:
                data = None
            cells |= parse_choices(data, path).cells
    return Choices(cells)
