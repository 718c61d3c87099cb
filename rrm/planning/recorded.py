"""Names runs without tracing, for the commands that only read."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolz import groupby

from rrm.config.errors import UserError
from rrm.config.params import Params
from rrm.config.run import RunConfig
from rrm.identity.identities import Identities
from rrm.identity.workers import Question
from rrm.planning.current_runs import has_settings
from rrm.planning.grid import Planner
from rrm.planning.lint import lint
from rrm.records.files import DamagedError
from rrm.records.hashing import digest
from rrm.records.plan import RUNS, Identity, Plan, PlannedCondition, PlannedRun, Workers
from rrm.records.rounds import latest_plan
from rrm.records.run import Run, read_run, run_directories


class _UntracedError(UserError):
    """No earlier trace is known to hold."""


def _outline(config: RunConfig, seed: int) -> tuple[object, ...]:
    return config.env["name"], config.agent["name"], config.bonus["name"], config.steps, seed


class RecordedIdentities(Identities):
    """A run has the hash that a remembered trace gives it.

    Where there is none, a stored run with its settings stands for it: one of the latest plan, or
    else the newest. So does a run without a fingerprint, until today's code has made its own.
    """

    def __init__(self, root: Path, stored: list[Run]) -> None:
        super().__init__(root)
        plan = latest_plan(root)
        latest = {run.hash for run in plan.runs} if plan else set()
        self._stored = {run.hash for run in stored}
        preferred = sorted(stored, key=lambda x: (x.hash in latest, x.record["finished"]))[::-1]
        self._alike = groupby(lambda run: _outline(run.config, run.config.seed), preferred)

    def _trace(self, questions: list[Question], what: str) -> None:
        if questions:
            raise _UntracedError

    def prepare(self, configs: list[RunConfig]) -> None:
        """There is nothing to trace."""

    def _stand_in(self, config: RunConfig, seed: int, traced: bool) -> str | None:
        for run in self._alike.get(_outline(config, seed), []):
            if not (traced and run.fingerprint) and has_settings(run.config, config):
                return str(run.hash)
        return None

    def hashes(self, config: RunConfig, seeds: Iterable[int]) -> list[str]:
        seeds, traced = list(seeds), True
        try:
            hashes = super().hashes(config, seeds)
        except _UntracedError:
            hashes, traced = [digest([config.model_dump(), seed]) for seed in seeds], False
        return [
            found if found in self._stored else self._stand_in(config, seed, traced) or found
            for seed, found in zip(seeds, hashes, strict=True)
        ]

    def runs(self, condition: PlannedCondition) -> list[PlannedRun]:
        """These are the runs that the workflow would want, so none without a fingerprint counts."""
        try:
            return super().runs(condition)
        except _UntracedError:
            place, runs = (condition.group, condition.panel, condition.point), []
            for config in condition.configs:
                (found,) = self.hashes(config, [config.seed])
                directory = self.directories.of(config, found)
                runs.append(PlannedRun(*place, config, Identity("", [], None), found, directory))
            return runs


def recorded_plan(params: Params, selection: Mapping[str, Any]) -> Plan:
    """Return a selection's runs: those of its first stage, and any later seeds that are stored."""
    lint(params)
    planner, stored = Planner(params, selection), []
    for directory in run_directories(params.root / RUNS):
        with suppress(DamagedError):
            stored.append(read_run(directory))
    identities, hashes, runs = RecordedIdentities(params.root, stored), {x.hash for x in stored}, []
    for grid in planner.grids:
        for condition in planner.conditions_of(grid):
            possible = identities.runs(replace(condition, seeds=grid.seed_schedule[-1]))
            runs += [x for x in possible if x.config.seed < condition.seeds or x.hash in hashes]
    return Plan(planner.scale, runs, [], workers=Workers(os.cpu_count() or 1))
