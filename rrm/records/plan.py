"""A plan: the runs and computations that an invocation asks for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolz import groupby

from rrm.config.choices import Choices
from rrm.config.run import RunConfig
from rrm.records.hashing import digest, folder_name

FIGURE_4 = "figure-4"  # the panel of the exploration group
COMPARE = "compare"  # the folder of a comparison's page
TUNING = "tuning"  # the group of a sweep's runs, and their panel unless the choice is for one alone
RUNS, COMPUTED = Path("results/runs"), Path("results/studies")


def run_directory(config: RunConfig, run_hash: str) -> Path:
    """Where a run goes, unless it is already stored under other labels."""
    labels = map(folder_name, (config.task, config.method))
    return RUNS.joinpath(*labels, f"{config.seed}-{run_hash}")


@dataclass(frozen=True)
class PlannedCondition:
    """The seeds of one method on one task, at one point of a panel. It has no identity yet."""

    group: str
    panel: str
    config: RunConfig  # of its first seed
    seeds: int
    point: dict[str, Any] = field(default_factory=dict)  # its values of the panel's `vary`


@dataclass(frozen=True)
class PlannedRun:
    group: str
    panel: str
    point: dict[str, Any]
    config: RunConfig
    hash: str
    directory: Path

    @property
    def condition(self) -> str:
        """A path that its seeds share, whatever their code and settings."""
        rung = {"rung": self.config.rung} if self.config.rung else {}
        varied = (f"{key}-{value}" for key, value in (rung | self.point).items())
        leaf = "_".join([self.config.method, *varied])
        return "/".join(map(folder_name, [self.group, self.panel, self.config.task, leaf]))


@dataclass(frozen=True)
class PlannedComputation:
    name: str  # its label
    options: dict[str, Any]  # with the component's `name`
    subject: dict[str, Any]  # any `task`, `rung`, `variant` and `method`, and an `env` or a `run`
    hash: str

    @property
    def directory(self) -> Path:
        return COMPUTED / folder_name(self.name) / self.hash

    @property
    def label(self) -> str:
        """What it is about, whatever its code and options."""
        about = (self.subject[key] for key in ("task", "variant", "method") if key in self.subject)
        rung = f"_rung-{self.subject['rung']}" if "rung" in self.subject else ""
        return "/".join(map(folder_name, [self.name, *about])) + rung


def digest_of(runs: list[PlannedRun]) -> str:
    return digest([run.hash for run in runs])


@dataclass(frozen=True)
class Baselines:
    """The published runs that a method meets on one task."""

    folder: str
    methods: list[str]
    rungs: list[int]


@dataclass(frozen=True)
class ComparisonPlan:
    """Makes a plan a comparison of one method with baselines."""

    method: str
    published: dict[str, Baselines]  # by task. Elsewhere the plan trains the baselines too.
    notes: list[str]


@dataclass(frozen=True)
class Audit:
    """What a published plan's hashes came from, and what else its tracing found."""

    files: dict[str, str | None]  # checksums, by path in the package or the study
    packages: dict[str, str]
    old_choices: list[str]  # tuned on other code or settings


@dataclass(frozen=True)
class Plan:
    scale: str
    runs: list[PlannedRun]  # a run that two panels or two rows share appears twice
    computations: list[PlannedComputation]
    seeds_per_job: int = 1
    verdicts: bool = False  # whether its runs are enough to judge claims about learning
    choices: Choices = field(default_factory=Choices)
    questions: dict[str, str] = field(default_factory=dict)  # by `group/panel`
    seed_schedules: dict[str, list[int]] = field(
        default_factory=dict
    )  # likewise, where there are several
    extra_runs: dict[str, int] = field(default_factory=dict)  # the most that later looks may add
    comparison: ComparisonPlan | None = None
    audit: Audit | None = None

    @property
    def report_name(self) -> str:
        return COMPARE if self.comparison else self.scale

    @property
    def own_choices(self) -> Choices:
        """Without those of a scale that it extends, which only that scale's programs can check."""
        return Choices(cells={k: x for k, x in self.choices.cells.items() if x.scale == self.scale})

    @property
    def conditions(self) -> list[list[PlannedRun]]:
        """The seeds of each method, task and point of each panel."""
        return list(groupby(lambda run: repr((run.condition, run.point)), self.runs).values())

    @property
    def distinct_runs(self) -> list[PlannedRun]:
        return [same[0] for same in groupby(lambda run: run.hash, self.runs).values()]

    @property
    def batches(self) -> list[list[PlannedRun]]:
        """Runs that differ only in their seed, `seeds_per_job` at a time."""

        def batch(run: PlannedRun) -> tuple[str, int]:
            condition = run.config.model_dump_json(exclude={"seed"})
            return condition, run.config.seed // self.seeds_per_job

        return list(groupby(batch, self.distinct_runs).values())

    @property
    def priorities(self) -> dict[str, int]:
        """By hash. Cells and sweeps finish in order, so that a stopped invocation leaves whole
        ones. Each one's first job starts early, so that the others find their program compiled."""

        def unit(batch: list[PlannedRun]) -> tuple[str, ...]:
            run = batch[0]
            sweep = run.config.task, run.config.method, run.panel
            return sweep if run.group == TUNING else (run.condition,)

        return {
            run.hash: 2 * rank + 3 * (batch is batches[0])
            for rank, batches in enumerate(reversed(groupby(unit, self.batches).values()))
            for batch in batches
            for run in batch
        }
