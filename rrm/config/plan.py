"""A plan: the runs and computations that an invocation asks for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rrm.config.choices import Choices
from rrm.config.grouping import grouped
from rrm.config.identity import digest, folder_name, run_directory
from rrm.config.run import RunConfig

FIGURE_4 = "figure-4"  # the panel of the exploration study
TUNING = "tuning"  # the study and the panel of a sweep's runs
STUDIES_DIR = Path("results/studies")


@dataclass(frozen=True)
class Computation:
    name: str
    options: dict[str, Any]
    hash: str

    @property
    def directory(self) -> Path:
        return STUDIES_DIR / self.name / self.hash

    @property
    def label(self) -> str:
        """What it is about, whatever its code and options."""
        about = (self.options[key] for key in ("task", "method") if key in self.options)
        return "/".join(map(folder_name, [self.name, *about]))


@dataclass(frozen=True)
class PlannedRun:
    study: str
    panel: str
    config: RunConfig
    hash: str
    point: dict[str, Any] = field(default_factory=dict)  # its values of the panel's `vary`

    @property
    def directory(self) -> Path:
        return run_directory(self.config, self.hash)

    @property
    def cell(self) -> str:
        """A path that its seeds share, whatever their code and settings."""
        varied = (f"{key}-{value}" for key, value in self.point.items())
        leaf = "_".join([self.config.method, *varied])
        return "/".join(map(folder_name, [self.study, self.panel, self.config.task, leaf]))


def digest_of(runs: list[PlannedRun]) -> str:
    return digest([run.hash for run in runs])


@dataclass(frozen=True)
class Plan:
    scale: str
    runs: list[PlannedRun]  # a run that two panels share appears twice
    computations: list[Computation]
    seeds_per_job: int = 1
    verdicts: bool = False  # whether its runs are enough to judge claims about learning
    choices: Choices = field(default_factory=Choices)

    @property
    def cells(self) -> list[list[PlannedRun]]:
        """The seeds of each method, task and point of each panel."""
        return list(grouped(self.runs, lambda run: repr((run.cell, run.point))).values())

    @property
    def priorities(self) -> dict[str, int]:
        """By hash. Cells and sweeps finish in order, so that a stopped invocation leaves whole
        ones. Each one's first run starts early, so that the others find their program compiled."""

        def unit(run: PlannedRun) -> tuple[str, ...]:
            return (run.config.task, run.config.method) if run.study == TUNING else (run.cell,)

        return {
            run.hash: 2 * rank + 3 * (run is runs[0])
            for rank, runs in enumerate(reversed(grouped(self.runs, unit).values()))
            for run in runs
        }

    @property
    def batches(self) -> list[list[PlannedRun]]:
        """Runs that differ only in their seed, `seeds_per_job` at a time."""

        def batch(run: PlannedRun) -> tuple[str, int]:
            cell = run.config.model_dump_json(exclude={"seed"})
            return cell, run.config.seed // self.seeds_per_job

        return list(grouped(self.distinct_runs, batch).values())

    @property
    def distinct_runs(self) -> list[PlannedRun]:
        return list({run.hash: run for run in self.runs}.values())
