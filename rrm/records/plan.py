"""A plan holds the runs and computations that an invocation asks for."""

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from toolz import groupby

from rrm.config.choices import SPREAD, Choices
from rrm.config.params import EXPLORATION, Range
from rrm.config.run import RunConfig
from rrm.records.hashing import digest, folder_name

COMPARE = "compare"  # the folder of a comparison's page
TUNING = "tuning"  # the group of a sweep's runs, and their panel unless the choice is for one alone
TASK = "task"  # the computation that pictures a task, and finds its random and best scores
# These computations read a run's weights.
BONUS_MAP, MOVIE, STACK_CONTENTS = "bonus-map", "episode-movie", "stack-contents"
FIRST_SEED = 1_000_000  # of tuning, past any seed that a group can have
RUNS = Path("results/runs")
COMPUTED = Path("results/studies")


def run_directory(config: RunConfig, run_hash: str) -> Path:
    """Return where a run goes, unless it is already stored under other labels."""
    labels = map(folder_name, (config.task, config.method))
    return RUNS.joinpath(*labels, f"{config.seed}-{run_hash}")


@dataclass(frozen=True)
class Identity:
    """Tracing finds this out about a config. It holds for any seed and any number of steps."""

    fingerprint: str
    traced_values: list[float]  # of the traced options that the program uses
    task_digest: str | None
    state_bytes: int = 0
    least_bytes: int = 0
    uses_gpu: bool = True  # a table has no matmuls to speed up
    cache_keys: list[str] = field(default_factory=list)  # under which planning remembers its traces
    fixed_settings: str = ""  # a digest of its settings, but for the arguments of its program

    def run_hash(self, steps: int, seed: int) -> str:
        return digest([self.fingerprint, self.traced_values, steps, seed])


@dataclass(frozen=True)
class PlannedCondition:
    """A condition is one method on one task, at one point of a panel. This one has no runs yet."""

    group: str
    panel: str
    spread: list[RunConfig]  # that its seeds take in turn. Each has the first seed.
    seeds: int
    point: dict[str, Any] = field(default_factory=dict)  # its values of the panel's `vary`

    @property
    def config(self) -> RunConfig:
        return self.spread[0]

    @property
    def configs(self) -> list[RunConfig]:
        """These are its runs'."""
        turns = zip(range(self.seeds), itertools.cycle(self.spread))
        return [config.seeded(config.seed + number) for number, config in turns]


@dataclass(frozen=True)
class PlannedRun:
    group: str
    panel: str
    point: dict[str, Any]
    config: RunConfig
    identity: Identity  # a published index keeps only its `task_digest`
    hash: str
    directory: Path

    @property
    def program(self) -> tuple[str, str]:
        """Runs that agree in this can train in one job, with one compilation."""
        return self.identity.fingerprint, self.identity.fixed_settings or self.condition

    @property
    def condition(self) -> str:
        """This path is the same for all of its seeds, whatever their code and settings."""
        rung = {"rung": self.config.rung} if self.config.rung else {}
        varied = (f"{key}-{value}" for key, value in (rung | self.point).items())
        leaf = "_".join([self.config.method, *varied])
        return "/".join(map(folder_name, [self.group, self.panel, self.config.task, leaf]))


class RunDirectories:
    """Finds each run's folder. A run stays under the labels with which it was first planned."""

    def __init__(self, root: Path) -> None:
        stored = (manifest.parent for manifest in sorted((root / RUNS).glob("*/*/*/run.json")))
        self._by_hash = {x.name.partition("-")[2]: x.relative_to(root) for x in stored}

    def of(self, config: RunConfig, run_hash: str) -> Path:
        if run_hash not in self._by_hash:
            self._by_hash[run_hash] = run_directory(config, run_hash)
        return self._by_hash[run_hash]

    def seeded(self, run: PlannedRun, seed: int) -> PlannedRun:
        """Return another seed of a run's settings."""
        config = run.config.seeded(seed)
        run_hash = run.identity.run_hash(config.steps, seed)
        return replace(run, config=config, hash=run_hash, directory=self.of(config, run_hash))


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
        """This path says what it is about, whatever its code and options."""
        about = (self.subject[key] for key in ("task", "variant", "method") if key in self.subject)
        rung = f"_rung-{self.subject['rung']}" if "rung" in self.subject else ""
        return "/".join(map(folder_name, [self.name, *about])) + rung


def digest_of(runs: list[PlannedRun]) -> str:
    return digest([run.hash for run in runs])


@dataclass(frozen=True)
class Sweep:
    """A sweep holds the trials of one method on one task. A `point` has a trial's values."""

    name: str  # task/method, and /panel if the choice is for that alone
    runs: list[PlannedRun]  # one for each trial
    places: list[int]  # for each trial, which of the rungs or of a panel's `tune_on` it runs on
    space: dict[str, Range | list[Any]]  # by `--set` key
    replaced: dict[str, Any]  # params.yaml's own values of what the trials vary
    siblings: list[str]  # the sweeps that are fitted together, itself included

    @property
    def digest(self) -> str:
        return digest_of(self.runs)


@dataclass(frozen=True)
class Baselines:
    """A method meets these published runs on one task."""

    folder: str
    methods: list[str]
    rungs: list[int]
    group: str = EXPLORATION


@dataclass(frozen=True)
class ComparisonPlan:
    """This makes a plan a comparison of one method with baselines."""

    method: str
    published: dict[str, Baselines]  # by task. Elsewhere the plan trains the baselines too.
    notes: list[str]
    against: list[str] | None = (
        None  # the baselines to judge it against, unless the rule picks them
    )


@dataclass(frozen=True)
class Workers:
    """These are the jobs that can train at once."""

    cores: int = 1
    gpus: int = 0

    def of(self, run: PlannedRun) -> int:
        return self.gpus if self.gpus and run.identity.uses_gpu else self.cores


@dataclass(frozen=True)
class Plan:
    scale: str
    runs: list[PlannedRun]  # a run that two panels or two rows share appears twice
    computations: list[PlannedComputation]
    seeds_per_job: int | None = None  # the runs of a job, unless `workers` decides
    verdicts: bool = False  # whether its runs are enough to judge claims about learning
    choices: Choices = field(default_factory=Choices)
    questions: dict[str, str] = field(default_factory=dict)  # by `group/panel`
    # Likewise, the seeds at each stage, where there are several stages.
    seed_schedules: dict[str, list[int]] = field(default_factory=dict)
    # The seeds past the first stage whose settings no earlier seed has.
    reserve: list[PlannedRun] = field(default_factory=list)
    extra_runs: dict[str, int] = field(default_factory=dict)  # the most that later stages may add
    comparison: ComparisonPlan | None = None
    outdated_choices: list[str] = field(default_factory=list)  # tuned on other code or settings
    code_digest: str | None = None  # of the built-in programs' code and libraries, when planned
    workers: Workers = Workers()
    first_env: str | None = None

    @property
    def report_name(self) -> str:
        return COMPARE if self.comparison else self.scale

    @property
    def conditions(self) -> list[list[PlannedRun]]:
        """These are the seeds of each method, task and point of each panel."""

        def condition(run: PlannedRun) -> tuple[Any, ...]:
            config = run.config
            return run.group, run.panel, config.task, config.method, config.rung, repr(run.point)

        return list(groupby(condition, self.runs).values())

    def with_seeds(
        self, runs: list[PlannedRun], count: int, directories: RunDirectories
    ) -> list[PlannedRun]:
        """Return a condition's runs, and any more that it needs to have `count`."""
        reserve = self._reserve_by_condition.get(runs[0].condition, [])
        known = {run.config.seed: run for run in (*reserve, *runs)}
        later = range(len(runs), count)
        return runs + [directories.seeded(known.get(x % SPREAD, runs[0]), x) for x in later]

    @cached_property
    def _reserve_by_condition(self) -> dict[str, list[PlannedRun]]:
        return groupby(lambda run: run.condition, self.reserve)

    @property
    def distinct_runs(self) -> list[PlannedRun]:
        return [same[0] for same in groupby(lambda run: run.hash, self.runs).values()]

    @property
    def first_figure(self) -> list[PlannedRun]:
        """These train first, and are drawn at once: the first agent's on `first_env`."""
        runs = [x for x in self.runs if x.group == EXPLORATION and x.config.task == self.first_env]
        return [run for run in runs if run.config.agent["name"] == runs[0].config.agent["name"]]
