"""Which published runs can stand as baselines."""

from dataclasses import dataclass
from pathlib import Path

from toolz import groupby

from rrm.analysis.published import Published
from rrm.analysis.results import Condition
from rrm.config.errors import UserError
from rrm.config.params import EXPLORATION, template_dir
from rrm.records.published import INDEX, PUBLISHED


@dataclass(frozen=True)
class BaselineSet:
    """One agent's methods on one task's rungs."""

    source: Published
    conditions: list[Condition]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(condition.method for condition in self.conditions))

    @property
    def ladder(self) -> list[Condition]:
        """The first method's cells, which set the rungs, their options and their budgets."""
        return [
            condition
            for condition in self.conditions
            if condition.method == self.conditions[0].method
        ]


def published_baselines(root: Path, folder: str | None) -> dict[tuple[str, str], BaselineSet]:
    """By task and agent. Release 0.1's runs are none: their curves count episodes otherwise."""
    if folder and not (root / folder / INDEX.name).exists():
        raise UserError(f"--baselines: {folder} has no index.json. Name a published folder.")
    source = Published(root, root / folder if folder else template_dir() / PUBLISHED)
    conditions = (
        x for x in source.of_group(EXPLORATION) if x.runs and x.runs[0].credits_beginnings
    )
    fields = groupby(lambda condition: (condition.task, condition.agent), conditions)
    return {key: BaselineSet(source, here) for key, here in fields.items()}
