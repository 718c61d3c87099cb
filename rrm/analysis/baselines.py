"""Finds the published runs that can stand as baselines."""

from dataclasses import dataclass
from pathlib import Path

from toolz import groupby

from rrm.analysis.published import Published
from rrm.analysis.results import Condition
from rrm.config.errors import UserError
from rrm.config.params import EXPLORATION, template_dir
from rrm.records.published import INDEX, PUBLISHED

# A task that has published runs in both takes those of the first.
BASELINE_GROUPS = (EXPLORATION, "minigrid")


@dataclass(frozen=True)
class BaselineSet:
    """This holds one agent's methods on one task's rungs."""

    source: Published
    conditions: list[Condition]

    @property
    def group(self) -> str:
        return self.conditions[0].group

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(condition.method for condition in self.conditions))

    @property
    def ladder(self) -> list[Condition]:
        """The first method's conditions set the rungs, their options and their budgets."""
        return [
            condition
            for condition in self.conditions
            if condition.method == self.conditions[0].method
        ]


def _of_the_first_group(conditions: list[Condition]) -> list[Condition]:
    group = min((condition.group for condition in conditions), key=BASELINE_GROUPS.index)
    return [condition for condition in conditions if condition.group == group]


def published_baselines(root: Path, folder: str | None) -> dict[tuple[str, str], BaselineSet]:
    """Return them by task and agent.

    A run that counts episodes where they end is none. Nor is one that only stands in for a newer
    one, since its learner may be weaker than the one that a new method gets.
    """
    if folder and not (root / folder / INDEX.name).exists():
        raise UserError(f"--baselines: {folder} has no index.json. Name a published folder.")
    where = root / folder if folder else template_dir() / PUBLISHED
    source = Published(root, where, lambda run: run.group in BASELINE_GROUPS)
    conditions = [x for x in source.current_conditions() if x.runs[0].credits_beginnings]
    by_pair = groupby(lambda condition: (condition.task, condition.agent), conditions)
    return {key: BaselineSet(source, _of_the_first_group(here)) for key, here in by_pair.items()}
