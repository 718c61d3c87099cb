"""Reads results from the disk: those of one plan."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from rrm.analysis.optima import ceiling, exact_random_score
from rrm.config.choices import Choice, choices_file
from rrm.config.claims import Claims, load_claims
from rrm.config.registry import is_own
from rrm.config.run import RunConfig
from rrm.records.computation import read_computation
from rrm.records.files import DamagedError
from rrm.records.plan import TASK, Plan, PlannedComputation, PlannedRun
from rrm.records.run import MANIFEST, SCORES, Run, read_run
from rrm.records.work import Work


@dataclass
class Condition:
    """A condition holds the seeds of one method on one task, at one point of a panel."""

    group: str
    panel: str
    config: RunConfig  # of its first seed
    point: dict[str, Any]
    runs: list[Run]
    planned: int  # seeds
    task_digest: str | None  # as planned

    @property
    def task(self) -> str:
        return self.config.task

    @property
    def method(self) -> str:
        return self.config.method

    @property
    def rung(self) -> int:
        return self.config.rung

    @property
    def place(self) -> str:
        """This is `clock, rung 2`. A rung that the panel varies is part of `label` instead."""
        if self.rung and "rung" not in self.point:
            return f"{self.task}, rung {self.rung}"
        return self.task

    @property
    def agent(self) -> str:
        return self.config.agent["name"]

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.method, self.varied]))

    @property
    def varied(self) -> str:
        return self.varied_except("")

    @property
    def setting(self) -> str:
        """This is `clock, rung 2, modulus 5`."""
        return ", ".join(filter(None, [self.place, self.varied]))

    def varied_except(self, left_out: str) -> str:
        """Return `length 6, reader mlp`."""
        shown = ((key.rpartition(".")[2], x) for key, x in self.point.items() if key != left_out)
        return ", ".join(f"{key} {x}" for key, x in shown)


class Results:
    """This is what exists of a plan, and why the rest doesn't."""

    def __init__(self, root: Path, plan: Plan) -> None:
        self.root, self.plan = root, plan
        self.runs: dict[str, Run] = {}
        self.missing: dict[Path, str] = {}
        folders = ((item, self._folder(item)) for item in plan.computations)
        self.computations = [(item, folder) for item, folder in folders if folder]
        self.conditions = [self._condition(planned) for planned in plan.conditions]

    @cached_property
    def claims(self) -> Claims:
        return load_claims(self.root)

    def _condition(self, planned: list[PlannedRun]) -> Condition:
        first = planned[0]
        tasks = {run.hash: run.identity.task_digest for run in planned}
        runs = [run.of_task(tasks.get(run.hash)) for run in self._seeds(planned)]
        condition = Condition(
            group=first.group,
            panel=first.panel,
            config=runs[0].config if runs else first.config,
            point=first.point,
            runs=runs,
            planned=self._seed_count(planned, runs),
            task_digest=first.identity.task_digest,
        )
        if any(run.diverged for run in runs):
            scores = {metric: self.random_score(condition, metric) for metric in SCORES}
            condition.runs = [replace(run, random_scores=scores) for run in runs]
        self.runs |= {run.hash: run for run in condition.runs}
        return condition

    def _seed_count(self, planned: list[PlannedRun], found: list[Run]) -> int:
        return len(planned)

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        runs = []
        for run in planned:
            if not (self.root / run.directory / MANIFEST).exists():
                failure = Work.of(self.root, run.hash).failure()
                self.missing[run.directory] = f"failed: {failure}" if failure else "not finished"
                continue
            try:
                # It may be stored under other labels.
                runs.append(replace(read_run(self.root / run.directory), config=run.config))
            except DamagedError:
                self.missing[run.directory] = "damaged"
        return runs

    def _folder(self, computation: PlannedComputation) -> Path | None:
        try:
            read_computation(self.root / computation.directory)
        except DamagedError:
            self.missing[computation.directory] = "not finished"
            return None
        return self.root / computation.directory

    def of_group(self, group: str) -> list[Condition]:
        return [condition for condition in self.conditions if condition.group == group]

    def all_computed(self, name: str) -> list[tuple[dict[str, Any], Path]]:
        """Return the subject and the folder of each finished computation of this name."""
        return [(item.subject, folder) for item, folder in self.computations if item.name == name]

    def computed(self, name: str, task: str | None = None, rung: int = 0) -> Path | None:
        found = self.all_computed(name)
        return next(
            (y for x, y in found if (x.get("task"), x.get("rung", 0)) == (task, rung)), None
        )

    def choice_of(self, condition: Condition) -> Choice | None:
        return self.plan.choices.of(condition.task, condition.method, condition.panel)

    def tuning_record(self, choice: Choice) -> Path:
        return self.root / choices_file(choice.scale)

    def seed_schedule(self, condition: Condition) -> list[int]:
        """Return the numbers of seeds at which its panel is judged, or none if they are fixed."""
        return self.plan.seed_schedules.get(f"{condition.group}/{condition.panel}", [])

    def _task_score(self, condition: Condition, table: str, metric: str) -> float | None:
        """Read a score from the task's computation, if that has the table."""
        for subject, folder in self.all_computed(TASK):
            # A record may be older than some of its task's options.
            if condition.config.env.items() <= subject["env"].items() and (folder / table).exists():
                return float(pd.read_csv(folder / table)[metric].iloc[0])
        return None

    def random_score(self, condition: Condition, metric: str) -> float:
        exact = exact_random_score(condition.config.env, metric)
        if not math.isnan(exact):
            return exact
        measured = self._task_score(condition, "random.csv", metric)
        return math.nan if measured is None else measured

    def best_score(self, condition: Condition, metric: str) -> float:
        """A user's task may have changed since its runs, so what it said then goes first."""
        env = condition.config.env
        stored = (
            self._task_score(condition, "best.csv", metric) if is_own("env", env["name"]) else None
        )
        return ceiling(env, metric) if stored is None else stored
