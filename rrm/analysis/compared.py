"""The results of a comparison: a plan's own runs, beside the published baselines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rrm.analysis.measures import by_rung
from rrm.analysis.published import Published
from rrm.analysis.results import Cell, Results
from rrm.analysis.rules import Finding, compare
from rrm.analysis.verdicts import if_alike
from rrm.config.choices import Choice
from rrm.planning.grouping import grouped
from rrm.planning.plan import Plan


class Compared(Results):
    """`cells` holds the baselines first, so that they alone decide what an aggregate covers."""

    def __init__(self, root: Path, plan: Plan) -> None:
        super().__init__(root, plan)
        assert plan.challenge is not None
        self.method, read = plan.challenge.method, cache(Published)
        self.tuned: dict[tuple[str, str], Choice | None] = {
            (cell.task, cell.method): plan.choices.of(cell.task, cell.method) for cell in self.cells
        }
        self.published: list[Cell] = []
        for task, wanted in plan.challenge.published.items():
            source = read(root, Path(wanted.folder))
            self.computations = source.computations + self.computations
            for cell in source.of_group("exploration"):
                if (
                    cell.task == task
                    and cell.method in wanted.methods
                    and cell.rung in wanted.rungs
                ):
                    self._adopt(cell, source.plan.choices.of(task, cell.method))
        self.cells = sorted(self.published + self.cells, key=lambda x: x.method == self.method)

    def _adopt(self, cell: Cell, choice: Choice | None) -> None:
        name = cell.method + " (published)" * (cell.method == self.method)
        self.published.append(replace(cell, config=cell.config.model_copy(update={"method": name})))
        self.tuned[cell.task, name] = choice


@dataclass(frozen=True)
class Duel:
    task: str
    baseline: str
    finding: Finding  # on the claim that the method beats it


def duels(results: Compared) -> Iterator[Duel]:
    """All of them share claims.yaml's `alpha`."""
    ladders = grouped(results.cells, lambda cell: (cell.task, cell.method))
    baselines = {key: cells for key, cells in ladders.items() if key[1] != results.method}
    for (task, baseline), theirs in baselines.items():
        ours = ladders[task, results.method]
        first, second = (by_rung(results, cells, "area") for cells in (ours, theirs))
        if len(first) and len(second):
            found = compare(first, second, "beats", len(baselines), results.claims)
            yield Duel(task, baseline, if_alike(found, ours, theirs))
