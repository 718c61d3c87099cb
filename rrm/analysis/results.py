"""Reads results from the disk: those of one plan, or all of them as a table."""

import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from rrm.analysis.optima import exact_clock
from rrm.config import params as params_file
from rrm.config.claims import Claims, load_claims
from rrm.config.computations import TASK
from rrm.config.currency import Currency
from rrm.config.errors import UserError
from rrm.config.identity import RUNS
from rrm.config.plan import Computation, Plan, PlannedRun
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
    runs: list[Run]
    planned: int

    @property
    def task(self) -> str:
        return self.config.task

    @property
    def method(self) -> str:
        return self.config.method

    @property
    def agent(self) -> str:
        return self.config.agent["name"]

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.method, self.varied]))

    @property
    def varied(self) -> str:
        return self.varied_except("")

    def varied_except(self, left_out: str) -> str:
        """`length 6, reader mlp`."""
        shown = ((key.rpartition(".")[2], x) for key, x in self.point.items() if key != left_out)
        return ", ".join(f"{key} {x}" for key, x in shown)


class Results:
    """What exists of a plan, and why the rest doesn't."""

    def __init__(self, root: Path, plan: Plan) -> None:
        self.root, self.plan = root, plan
        self.runs: dict[str, Run] = {}
        self.missing: dict[Path, str] = {}
        self.cells = [self._cell(planned) for planned in plan.cells]
        folders = ((item, self._folder(item)) for item in plan.computations)
        self._computed = [(item, folder) for item, folder in folders if folder]

    @cached_property
    def claims(self) -> Claims:
        return load_claims(self.root)

    def _cell(self, planned: list[PlannedRun]) -> Cell:
        first, runs = planned[0], self._seeds(planned)
        self.runs |= {run.hash: run for run in runs}
        config = runs[0].config if runs else first.config
        return Cell(first.study, first.panel, config, first.point, runs, len(planned))

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        runs = []
        for run in planned:
            if not (self.root / run.directory / MANIFEST).exists():
                failure = Work.of(self.root, run.hash).failure()
                self.missing[run.directory] = f"failed: {failure}" if failure else "not finished"
                continue
            try:
                runs.append(read_run(self.root / run.directory))
            except DamagedError:
                self.missing[run.directory] = "damaged"
        return runs

    def _folder(self, computation: Computation) -> Path | None:
        try:
            read_study(self.root / computation.directory)
        except DamagedError:
            self.missing[computation.directory] = "not finished"
            return None
        return self.root / computation.directory

    def of_study(self, study: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.study == study]

    def all_computed(self, name: str) -> list[tuple[dict[str, Any], Path]]:
        """The options and the folder of each finished computation of this name."""
        return [(item.options, folder) for item, folder in self._computed if item.name == name]

    def computed(self, name: str, task: str | None = None) -> Path | None:
        found = (folder for about, folder in self.all_computed(name) if about.get("task") == task)
        return next(found, None)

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
