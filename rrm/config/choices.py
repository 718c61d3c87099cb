"""A scale's tuning writes one file, with every trial's scores and the values chosen."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from rrm.config.errors import UserError, parse
from rrm.upgrades.records import upgrade_choices

SPREAD = 12  # the settings over which a method's seeds are spread


class Trial(BaseModel):
    values: dict[str, Any]  # by `--set` key
    scores: list[float | None]  # the area under its run's curve. Halving gave a trial several runs.
    diverged: int = 0
    place: int = 0  # which of the rungs, or of a panel's `tune_on`, it ran on


class Choice(BaseModel):
    """This is the tuning of one method on one task."""

    scale: str
    agent: str
    bonus: str
    chosen: dict[str, Any]  # the single best setting
    # Seed n has number n % SPREAD. Releases before 0.3 tuned by halving, which gave none.
    spread: list[dict[str, Any]] = Field(default_factory=list)
    fitted_to: list[str] = Field(default_factory=list)  # the sweeps whose trials decided it
    fitted_runs: int = 0
    replaced: dict[str, Any] = Field(default_factory=dict)  # what params.yaml had for those keys
    digest: str  # of its runs' hashes
    steps: int
    seconds: float
    commits: list[str | None]
    trials: list[Trial]
    rungs: list[int] = [0]  # that shared the trials

    @field_validator("spread")
    @classmethod
    def _whole(cls, spread: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if len(spread) not in (0, SPREAD):
            raise ValueError(f"should have {SPREAD} settings, or none")
        return spread

    def at_an_edge(self) -> list[str]:
        """Return the numeric options for which at most an eighth of the trials went further."""
        edges = []
        for key, chosen in self.chosen.items():
            tried = [trial.values.get(key) for trial in self.trials]
            numbers = [x for x in tried if isinstance(x, int | float)]
            if len(numbers) == len(tried) and len(set(numbers)) > 2:
                further = min(sum(x < chosen for x in numbers), sum(x > chosen for x in numbers))
                if 8 * further <= len(numbers):
                    edges.append(key)
        return edges

    def still_standing(self, written: dict[str, Any], seed: int | None) -> dict[str, Any]:
        """Return a seed's values, or else the chosen ones.

        A value for which params.yaml has since been given a new one is left out.
        """
        values = self.spread[seed % SPREAD] if self.spread and seed is not None else self.chosen
        return {
            key: value
            for key, value in values.items()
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
    lenders: dict[str, str] = Field(default_factory=dict)  # by row, its `tuned_as` in params.yaml

    def name_for(self, task: str, method: str, panel: str = "") -> str:
        """A panel's own choice goes before the task's."""
        method = self.lenders.get(method, method)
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
