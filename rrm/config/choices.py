"""A scale's tuning writes one file, with every trial's scores and the values chosen."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from rrm.config.errors import UserError, parse
from rrm.upgrades.records import upgrade_choices


class Trial(BaseModel):
    values: dict[str, Any]  # by `--set` key
    scores: list[float | None]  # each seed's area under the curve
    diverged: int = 0


class Choice(BaseModel):
    """This is the tuning of one method on one task."""

    scale: str
    agent: str
    bonus: str
    chosen: dict[str, Any]
    replaced: dict[str, Any] = Field(default_factory=dict)  # what params.yaml had for those keys
    digest: str  # of its runs' hashes
    steps: int
    seconds: float
    commits: list[str | None]
    trials: list[Trial]
    rungs: list[int] = [0]  # that a trial's seeds took in turn

    def at_an_edge(self) -> list[str]:
        """Return the options whose chosen value is the least or most of three or more tried."""
        tried = {
            key: {repr(x.values[key]): x.values[key] for x in self.trials} for key in self.chosen
        }
        return [
            key
            for key, values in tried.items()
            if len(values) > 2
            and all(isinstance(x, int | float) for x in values.values())
            and self.chosen[key] in (min(values.values()), max(values.values()))
        ]

    def still_standing(self, written: dict[str, Any]) -> dict[str, Any]:
        """Return the chosen values, except where params.yaml has since been given a new one."""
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


class Choices(BaseModel):
    format: Literal[2] = 2
    cells: dict[str, Choice] = Field(default_factory=dict)  # by `task/method[/panel]`

    def name_for(self, task: str, method: str, panel: str = "") -> str:
        """A panel's own choice goes before the task's."""
        own = f"{task}/{method}/{panel}"
        return own if own in self.cells else f"{task}/{method}"

    def of(self, task: str, method: str, panel: str = "") -> Choice | None:
        return self.cells.get(self.name_for(task, method, panel))


def choices_file(scale: str) -> Path:
    return Path("tuning") / f"{scale}.json"


def load_choices(root: Path, scales: list[str]) -> Choices:
    """A later scale's choices replace an earlier one's, entry by entry."""
    entries: dict[str, Choice] = {}
    for path in map(choices_file, scales):
        if not (root / path).exists():
            continue
        try:
            stored = upgrade_choices(json.loads((root / path).read_bytes()))
            entries |= parse(Choices, stored).cells
        except (ValueError, AttributeError) as error:
            cure = "Restore it from git, or delete it and run `snakemake tune`."
            raise UserError(f"{path}: can't be read: {str(error).rstrip('.')}. {cure}") from None
    return Choices(cells=entries)
