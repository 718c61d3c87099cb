"""Reads results from the disk: those of one plan, or all of them as a table."""

import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from rrm.analysis.optima import exact_clock
from rrm.config import params as params_file
from rrm.config.computations import TASK, Computation
from rrm.config.currency import Currency
from rrm.config.errors import UserError
from rrm.config.grid import Plan, PlannedRun
from rrm.config.identity import RUNS
from rrm.config.run import RunConfig
from rrm.records.files import DamagedError
from rrm.records.run import MANIFEST, Run, read_run, run_directories
from rrm.records.study import read_study
from rrm.records.work import Work


@dataclass
class Cell:
    """The seeds of one method on one task, at one point of a panel."""

    study: str
    panel: str
    config: RunConfig  # of its first seed
    point: dict[str, Any]
    runs: list[Run] = field(default_factory=list)
    planned: int = 0

    @property
    def task(self) -> str:
        return self.config.task

    @property
    def method(self) -> str:
        return self.config.method

    @property
    def agent(self) -> str:
        return self.config.agent["name"]


class Results:
    """What exists of a plan, and why the rest doesn't."""

    def __init__(self, root: Path, plan: Plan) -> None:
        self.root, self.plan = root, plan
        self.runs: dict[str, Run] = {}
        self.missing: dict[Path, str] = {}
        for planned in plan.distinct_runs:
            self._read(planned)
        self._computed = [item for item in plan.computations if self._is_whole(item)]
        cells: dict[str, Cell] = {}
        for planned in plan.runs:
            config = planned.config
            key = repr((planned.study, planned.panel, config.task, config.method, planned.point))
            cell = cells.setdefault(key, Cell(planned.study, planned.panel, config, planned.point))
            cell.planned += 1
            if planned.hash in self.runs:
                cell.runs.append(self.runs[planned.hash])
        self.cells = list(cells.values())

    def _read(self, planned: PlannedRun) -> None:
        directory = self.root / planned.directory
        if not (directory / MANIFEST).exists():
            failure = Work.of(self.root, planned.hash).failure()
            self.missing[planned.directory] = f"failed: {failure}" if failure else "not finished"
            return
        try:
            self.runs[planned.hash] = read_run(directory)
        except DamagedError:
            self.missing[planned.directory] = "damaged"

    def _is_whole(self, computation: Computation) -> bool:
        try:
            read_study(self.root / computation.directory)
        except DamagedError:
            self.missing[computation.directory] = "not finished"
            return False
        return True

    def of_study(self, study: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.study == study]

    def computed(self, name: str, task: str | None = None) -> Path | None:
        """A finished computation's folder."""
        found = (c for c in self._computed if c.name == name and c.options.get("task") == task)
        return next((self.root / computation.directory for computation in found), None)

    def random_score(self, task: str, metric: str) -> float:
        env = next(cell.config.env for cell in self.cells if cell.task == task)
        if exact := exact_clock(env, metric):
            return exact[0]
        folder = self.computed(TASK, task)
        return float(pd.read_csv(folder / "random.csv")[metric].iloc[0]) if folder else float("nan")


def load_results(root: str | os.PathLike[str] = ".", curves: bool = False) -> pd.DataFrame:
    """Every finished run of a study, a row each; with `curves`, a row for each point of each.

    Columns: task, method, seed, hash, status, `scales` (those of params.yaml that have the run;
    empty if it is stale), directory, every option (`agent.width`), and the scores.
    """
    folder = Path(root).absolute()
    if not (folder / "params.yaml").exists():
        raise UserError(f"{folder} is no study: it has no params.yaml.")
    currency, rows = Currency(params_file.load(folder / "params.yaml")), []
    for directory in run_directories(folder / RUNS):
        try:
            run = read_run(directory)
        except DamagedError as error:
            warnings.warn(f"Left out: {error}", stacklevel=2)
            continue
        about = run.config.flat() | {
            "hash": run.hash,
            "status": run.record["status"],
            "scales": ",".join(currency.scales(run.config, run.hash)),
            "directory": str(directory),
            "steps": run.record["steps"],
            "train_seconds": run.record["train_seconds"],
        }
        rows += [about | scores for scores in (run.curve() if curves else [run.final])]
    columns = ["task", "method", "seed", "hash", "status", "scales", "directory"]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
