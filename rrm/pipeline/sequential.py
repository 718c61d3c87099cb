"""Adds seeds to a plan, one look after another, for as far as its records reach.

Nothing is remembered between invocations: the same records give the same plan.
"""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path

from toolz import groupby

from rrm.analysis.results import Results
from rrm.analysis.seeds import next_seeds
from rrm.config.params import ALL_GROUPS, MOST_RUNS
from rrm.planning.computations import TASK
from rrm.planning.identity import Identities
from rrm.records import published
from rrm.records.plan import Plan, PlannedComputation, PlannedCondition, PlannedRun
from rrm.records.run import Run

Conditions = list[list[PlannedRun]]


class _Records(Results):
    """Takes a record from the published folder that `held` names, or else from the study."""

    def __init__(self, root: Path, plan: Plan, held: dict[str, Path]) -> None:
        self.held, self.read_condition = held, cache(published.read_condition)
        super().__init__(root, plan)

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        found = super()._seeds([run for run in planned if run.hash not in self.held])
        return found + [
            replace(self.read_condition(self.held[run.hash])[run.config.seed], config=run.config)
            for run in planned
            if run.hash in self.held
        ]

    def _folder(self, computation: PlannedComputation) -> Path | None:
        return self.held.get(computation.hash) or super()._folder(computation)


def _seeded(identities: Identities, runs: list[PlannedRun], seeds: int) -> list[PlannedRun]:
    first = runs[0]
    if seeds == len(runs):
        return runs
    return identities.runs(
        PlannedCondition(first.group, first.panel, first.config, seeds, first.point)
    )


def _with_published(
    identities: Identities, runs: list[PlannedRun], most: int, held: dict[str, Path]
) -> list[PlannedRun]:
    """A cell keeps the seeds that it has published, even if no verdict needs them any more."""
    hashes = identities.hashes(runs[0].config, range(len(runs), most))
    kept = next((index for index, found in enumerate(hashes) if found not in held), len(hashes))
    return _seeded(identities, runs, len(runs) + kept)


def _looked_at(
    ids: Identities, plan: Plan, conditions: Conditions, spare: float, held: dict[str, Path]
) -> Conditions:
    """A look waits for every run of the one before it, since they all share the `spare` runs."""
    tasks = {runs[0].config.task for runs in conditions}
    sheets = [x for x in plan.computations if x.name == TASK and x.subject["task"] in tasks]
    while True:
        judged = replace(
            plan, runs=[run for runs in conditions for run in runs], computations=sheets
        )
        if (results := _Records(ids.root, judged, held)).missing:
            return conditions
        seeds = next_seeds(results, spare)
        if not (added := sum(seeds) - len(judged.runs)):
            return conditions
        spare -= added
        conditions = [
            _seeded(ids, runs, count) for runs, count in zip(conditions, seeds, strict=True)
        ]


def grown(root: Path, plan: Plan, publishing: bool) -> Plan:
    identities, held = Identities(root), published.holders(root) if publishing else {}
    conditions = plan.conditions
    looks = [plan.seed_schedules.get(f"{runs[0].group}/{runs[0].panel}") for runs in conditions]

    def pool(index: int) -> str:
        return group if (group := conditions[index][0].group) in plan.extra_runs else ALL_GROUPS

    for name, places in groupby(pool, (index for index, own in enumerate(looks) if own)).items():
        spare = min(plan.extra_runs.get(name, math.inf), MOST_RUNS - sum(map(len, conditions)))
        larger = _looked_at(identities, plan, [conditions[index] for index in places], spare, held)
        for index, runs in zip(places, larger, strict=True):
            conditions[index] = runs
    if held:
        conditions = [
            _with_published(identities, x, max(own or [0]), held)
            for x, own in zip(conditions, looks, strict=True)
        ]
    return replace(plan, runs=[run for runs in conditions for run in runs])
