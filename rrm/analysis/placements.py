"""Where each run of a plan stands, and the measures by which its verdicts judge it."""

from dataclasses import dataclass

from rrm.analysis.measures import measures_of
from rrm.analysis.results import Cell, Results
from rrm.planning.grouping import grouped
from rrm.records.run import Run


@dataclass(frozen=True)
class Placement:
    run: Run
    labels: dict[str, str]  # scale, group, panel and varied. Several are joined by semicolons.
    measures: dict[str, float]


def _labels(scale: str, cells: list[Cell]) -> dict[str, str]:
    return {"scale": scale} | {
        name: ";".join(dict.fromkeys(filter(None, (getattr(cell, name) for cell in cells))))
        for name in ("group", "panel", "varied")
    }


def placements(results: Results) -> list[Placement]:
    """One for each run and method. Several panels may share it."""
    pairs = ((cell, run) for cell in results.cells for run in cell.runs)
    measures = {id(cell): measures_of(results, cell) for cell in results.cells if cell.runs}
    return [
        Placement(
            same[0][1],
            _labels(results.plan.scale, [cell for cell, _ in same]),
            measures[id(same[0][0])][same[0][1].hash],
        )
        for same in grouped(pairs, lambda x: (x[1].hash, x[0].task, x[0].method)).values()
    ]
