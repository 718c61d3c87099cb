"""Which published runs can stand as baselines."""

from dataclasses import dataclass
from pathlib import Path

from rrm.analysis.published import Published
from rrm.analysis.results import Cell
from rrm.config.errors import UserError
from rrm.config.params import EXPLORATION, template_dir
from rrm.planning.grouping import grouped
from rrm.records.published import INDEX, PUBLISHED


@dataclass(frozen=True)
class Field:
    """One agent's methods on one task's rungs."""

    source: Published
    cells: list[Cell]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(cell.method for cell in self.cells))

    @property
    def ladder(self) -> list[Cell]:
        """The first method's cells, which set the rungs, their options and their budgets."""
        return [cell for cell in self.cells if cell.method == self.cells[0].method]


def published_fields(root: Path, folder: str | None) -> dict[tuple[str, str], Field]:
    """By task and agent. Release 0.1's runs are none: their curves count episodes otherwise."""
    if folder and not (root / folder / INDEX.name).exists():
        raise UserError(f"--baselines: {folder} has no index.json. Name a published folder.")
    source = Published(root, root / folder if folder else template_dir() / PUBLISHED)
    cells = (x for x in source.of_group(EXPLORATION) if x.runs and x.runs[0].credits_beginnings)
    fields = grouped(cells, lambda cell: (cell.task, cell.agent))
    return {key: Field(source, here) for key, here in fields.items()}
