"""Adds seeds to a plan, one look after another, for as far as its records reach.

Nothing is remembered between invocations: the same records give the same plan.
"""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path

from rrm.analysis.results import Results
from rrm.analysis.seeds import next_seeds
from rrm.config.params import MOST_RUNS
from rrm.planning.computations import TASK
from rrm.planning.identity import Identities
from rrm.planning.plan import Cell, Plan, PlannedComputation, PlannedRun
from rrm.records import published
from rrm.records.run import Run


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


def grown(root: Path, plan: Plan, publishing: bool) -> Plan:
    """A look waits for every run of the one before it, since they all share `extra_runs`."""
    identities, held = Identities(root), published.holders(root) if publishing else {}
    cells, tasks = plan.cells, [item for item in plan.computations if item.name == TASK]
    looks = [plan.looks.get(f"{runs[0].group}/{runs[0].panel}") for runs in cells]
    places = [index for index, own in enumerate(looks) if own]
    allowed = math.inf if plan.extra_runs is None else plan.extra_runs
    spare = min(allowed, MOST_RUNS - len(plan.runs))
    while True:
        judged = replace(
            plan, runs=[x for index in places for x in cells[index]], computations=tasks
        )
        if (results := _Records(root, judged, held)).missing:
            break
        seeds = next_seeds(results, spare)
        if not (added := sum(seeds) - len(judged.runs)):
            break
        spare -= added
        for index, count in zip(places, seeds, strict=True):
            cells[index] = _seeded(identities, cells[index], count)
    if held:
        cells = [
            _with_published(identities, x, max(own or [0]), held)
            for x, own in zip(cells, looks, strict=True)
        ]
    return replace(plan, runs=[run for runs in cells for run in runs])
