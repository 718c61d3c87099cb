"""Adds seeds to a plan, one look after another, for as far as its records reach.

Nothing is remembered between invocations: the same records give the same plan.
"""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path

from rrm.analysis.results import Results
from rrm.analysis.seeds import next_seeds
from rrm.config.params import ALL_GROUPS, MOST_RUNS
from rrm.planning.computations import TASK
from rrm.planning.grouping import grouped
from rrm.planning.identity import Identities
from rrm.planning.plan import Cell, Plan, PlannedComputation, PlannedRun
from rrm.records import published
from rrm.records.run import Run

Cells = list[list[PlannedRun]]


class _Records(Results):
    """Takes a record from the published folder that `held` names, or else from the study."""

    def __init__(self, root: Path, plan: Plan, held: dict[str, Path]) -> None:
        self.held, self.read_cell = held, cache(published.read_cell)
        super().__init__(root, plan)

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        found = super()._seeds([run for run in planned if run.hash not in self.held])
        return found + [
            replace(self.read_cell(self.held[run.hash])[run.config.seed], config=run.config)
            for run in planned
            if run.hash in self.held
        ]

    def _folder(self, computation: PlannedComputation) -> Path | None:
        return self.held.get(computation.hash) or super()._folder(computation)


def _seeded(identities: Identities, runs: list[PlannedRun], seeds: int) -> list[PlannedRun]:
    first = runs[0]
    if seeds == len(runs):
        return runs
    return identities.runs(Cell(first.group, first.panel, first.config, seeds, first.point))


def _with_published(
    identities: Identities, runs: list[PlannedRun], most: int, held: dict[str, Path]
) -> list[PlannedRun]:
    """A cell keeps the seeds that it has published, even if no verdict needs them any more."""
    hashes = identities.hashes(runs[0].config, range(len(runs), most))
    kept = next((index for index, found in enumerate(hashes) if found not in held), len(hashes))
    return _seeded(identities, runs, len(runs) + kept)


def _looked_at(
    ids: Identities, plan: Plan, cells: Cells, spare: float, held: dict[str, Path]
) -> Cells:
    """A look waits for every run of the one before it, since they all share the `spare` runs."""
    tasks = {runs[0].config.task for runs in cells}
    sheets = [x for x in plan.computations if x.name == TASK and x.subject["task"] in tasks]
    while True:
        judged = replace(plan, runs=[run for runs in cells for run in runs], computations=sheets)
        if (results := _Records(ids.root, judged, held)).missing:
            return cells
        seeds = next_seeds(results, spare)
        if not (added := sum(seeds) - len(judged.runs)):
            return cells
        spare -= added
        cells = [_seeded(ids, runs, count) for runs, count in zip(cells, seeds, strict=True)]


def grown(root: Path, plan: Plan, publishing: bool) -> Plan:
    identities, held = Identities(root), published.holders(root) if publishing else {}
    cells = plan.cells
    looks = [plan.looks.get(f"{runs[0].group}/{runs[0].panel}") for runs in cells]

    def pool(index: int) -> str:
        return group if (group := cells[index][0].group) in plan.extra_runs else ALL_GROUPS

    for name, places in grouped((index for index, own in enumerate(looks) if own), pool).items():
        spare = min(plan.extra_runs.get(name, math.inf), MOST_RUNS - sum(map(len, cells)))
        larger = _looked_at(identities, plan, [cells[index] for index in places], spare, held)
        for index, runs in zip(places, larger, strict=True):
            cells[index] = runs
    if held:
        cells = [
            _with_published(identities, x, max(own or [0]), held)
            for x, own in zip(cells, looks, strict=True)
        ]
    return replace(plan, runs=[run for runs in cells for run in runs])
