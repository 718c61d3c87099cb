"""Adds seeds to a plan, one stage after another, for as far as its records reach."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from toolz import groupby

from rrm.analysis import pairwise
from rrm.analysis.compared import Compared
from rrm.analysis.results import Results
from rrm.analysis.seeds import next_seeds
from rrm.config.spellings import ALL, MOST_RUNS
from rrm.records import published
from rrm.records.plan import TASK, Plan, PlannedComputation, PlannedRun, RunDirectories
from rrm.records.run import Run

Conditions = list[list[PlannedRun]]
Holders = Mapping[str, Path]  # by hash, the published folder of a run or a computation


class _PublishedOrStored(Results):
    """These results take a record from its published folder if it has one."""

    def __init__(self, root: Path, plan: Plan, holders: Holders) -> None:
        self.holders = holders
        self.read_condition = cache(published.read_condition)
        super().__init__(root, plan)

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        runs = super()._seeds([run for run in planned if run.hash not in self.holders])
        for run in planned:
            if run.hash in self.holders:
                stored = self.read_condition(self.holders[run.hash])[run.config.seed]
                runs.append(replace(stored, config=run.config))
        return runs

    def _folder(self, computation: PlannedComputation) -> Path | None:
        return self.holders.get(computation.hash) or super()._folder(computation)


class _Seeder:
    def __init__(self, root: Path, plan: Plan, holders: Holders) -> None:
        self.root, self.plan, self.holders = root, plan, holders
        self.directories = RunDirectories(root)

    def schedule(self, runs: list[PlannedRun]) -> list[int]:
        return self.plan.seed_schedules.get(f"{runs[0].group}/{runs[0].panel}", [])

    def _with_seeds(self, runs: list[PlannedRun], count: int) -> list[PlannedRun]:
        return self.plan.with_seeds(runs, count, self.directories)

    def with_published(self, runs: list[PlannedRun]) -> list[PlannedRun]:
        """A condition keeps its published seeds, even if no verdict needs them any more."""
        while len(runs) < max(self.schedule(runs), default=0):
            longer = self._with_seeds(runs, len(runs) + 1)
            if longer[-1].hash not in self.holders:
                break
            runs = longer
        return runs

    def _next_seeds(self, plan: Plan, spare: float) -> list[int] | None:
        """Return each condition's, or None while a record is missing."""
        if plan.comparison:
            compared = Compared(self.root, plan)
            return None if compared.missing else pairwise.next_seeds(compared)
        results = _PublishedOrStored(self.root, plan, self.holders)
        return None if results.missing else next_seeds(results, spare)

    def through_stages(self, conditions: Conditions, spare: float) -> Conditions:
        """A stage waits for every run of the one before it, since all share the `spare` runs."""
        tasks = {runs[0].config.task for runs in conditions}
        of_tasks = [x for x in self.plan.computations if x.name == TASK]
        summaries = [item for item in of_tasks if item.subject["task"] in tasks]
        while True:
            runs = [run for seeds in conditions for run in seeds]
            judged = replace(self.plan, runs=runs, computations=summaries)
            counts = self._next_seeds(judged, spare)
            if counts is None or sum(counts) == len(runs):
                return conditions
            spare -= sum(counts) - len(runs)
            conditions = list(map(self._with_seeds, conditions, counts))


def with_more_seeds(root: Path, plan: Plan, holders: Holders) -> Plan:
    """The published records in `holders` count too."""
    seeder, conditions = _Seeder(root, plan, holders), plan.conditions

    def allowance(index: int) -> str:
        group = conditions[index][0].group
        return group if group in plan.extra_runs else ALL

    staged = [index for index, runs in enumerate(conditions) if seeder.schedule(runs)]
    for name, indices in groupby(allowance, staged).items():
        spare = min(plan.extra_runs.get(name, math.inf), MOST_RUNS - sum(map(len, conditions)))
        larger = seeder.through_stages([conditions[index] for index in indices], spare)
        for index, runs in zip(indices, larger, strict=True):
            conditions[index] = runs
    return replace(plan, runs=[run for runs in conditions for run in seeder.with_published(runs)])
