"""The shape of params.yaml. Component options are checked later, by their own schemas."""

import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from rrm.config import yaml_file
from rrm.config.borrowed_panels import borrow_panels
from rrm.config.errors import UserError, suggestion
from rrm.config.registry import BUILT_IN, OUTSIDE_PATTERNS, normal_name
from rrm.config.run import Effort
from rrm.config.schemas.base import Copies, Count, Natural, Options, unambiguous

FORMAT = 1
MOST_RUNS = 20_000
EXPLORATION = "exploration"  # the group of Figure 4
GROUPS = (EXPLORATION, "counts", "memories", "stacking", "ablations")  # a scale may add its own
ALL_GROUPS = "all"
_LABEL = re.compile(r"\w[\w.+:-]{0,79}")


def _label(name: Any) -> str:
    if not isinstance(name, str) or not _LABEL.fullmatch(name.strip()):
        raise ValueError("should be a name of letters, digits and . + : - _ (at most 80)")
    return normal_name(name)


def _names(value: Any) -> Any:
    """One name, or several between commas, stands for a list."""
    if isinstance(value, str):
        value = [name for name in value.split(",") if name.strip()]
    return list(dict.fromkeys(map(_label, value))) if isinstance(value, list) else value


def _distinct_labels(value: Any) -> Any:
    if isinstance(value, dict):
        seen: dict[str, str] = {}
        for name in map(str, value):
            if seen.setdefault(normal_name(name), name) != name:
                raise ValueError(f"'{name}' and '{seen[normal_name(name)]}' are one name. Keep one")
    return {} if value is None else value


def _section(value: Any) -> Any:
    """A bare name stands for {name: ...}."""
    return {"name": value} if isinstance(value, str) else {} if value is None else value


def _whole_number(value: Any) -> Any:
    if isinstance(value, str):
        return yaml_file.parse_value(unambiguous(value))
    return value


def _numbers(value: Any) -> Any:
    """One number, or several between commas, stands for a list."""
    if isinstance(value, str):
        value = [part for part in value.split(",") if part.strip()]
    numbers = [_whole_number(x) for x in value] if isinstance(value, list) else [value]
    if any(isinstance(number, bool) for number in numbers):
        raise ValueError("should be a number, or a list of numbers")
    return numbers


def _rising(numbers: list[int]) -> list[int]:
    if any(first >= second for first, second in itertools.pairwise(numbers)):
        raise ValueError("each number should be larger than the one before it")
    return numbers


Label = Annotated[str, BeforeValidator(_label)]
Names = Annotated[list[str], BeforeValidator(_names)]
Section = Annotated[dict[str, Any], BeforeValidator(_section)]
Steps = Annotated[int, Field(ge=1, le=10**12, strict=False), BeforeValidator(_whole_number)]
Seeds = Annotated[int, Field(ge=1, le=MOST_RUNS)]
# The seeds of a first look at the results, and of any further ones while a verdict is open.
Looks = Annotated[
    list[Seeds], Field(min_length=1), BeforeValidator(_numbers), AfterValidator(_rising)
]
Rungs = Annotated[list[Natural], Field(min_length=1), BeforeValidator(_numbers)]
Labelled = BeforeValidator(_distinct_labels)
# By group. One number is shared by all groups.
Allowances = Annotated[
    dict[Label, Natural],
    Labelled,
    BeforeValidator(lambda value: value if isinstance(value, dict) else {ALL_GROUPS: value}),
]
# Release 0.1 called a group a study.
Group = Annotated[Label, Field(validation_alias=AliasChoices("group", "study"))]
Groups = Annotated[Names | None, Field(validation_alias=AliasChoices("groups", "studies"))]


class Block(Options):
    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


class Settings(Block):
    """Part of a run's config. Its keys are those of `--set`."""

    steps: Steps | None = None
    optimise: Effort | None = None
    rung: Natural | None = None
    env: Section = Field(default_factory=dict)
    agent: Section = Field(default_factory=dict)
    bonus: Section = Field(default_factory=dict)
    memory: Section = Field(default_factory=dict)
    stack: Section = Field(default_factory=dict)
    evaluate: Section = Field(default_factory=dict)


class Layer(Settings):
    """Settings for every agent, and then those for one."""

    ppo: Settings = Settings()
    sac: Settings = Settings()
    q: Settings = Settings()


class EnvEntry(Layer):
    ladder: list[dict[str, Any]] = Field(default_factory=list)  # the task's options on rung 1, 2, …
    group: Group = EXPLORATION


class MethodEntry(Settings):
    group: Group = EXPLORATION
    tuned_as: Label | None = None  # the method whose tuned values this one borrows


class Panel(Block):
    """A grid of a group: envs × methods × every combination in `vary`."""

    envs: Names = Field(min_length=1)
    methods: Names = Field(min_length=1)
    set: Layer = Layer()
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    rungs: Rungs | None = None
    seeds: Looks | None = None
    tune_on: list[dict[str, Any]] = Field(default_factory=list)  # what a trial's runs take in turn
    question: str = ""  # what the report says above its figures


Panels = Annotated[dict[Label, Panel], Labelled]


class Evaluation(Block):
    envs: list[dict[str, Any]] = Field(default=[{}])  # changes to the task; {} is as trained
    steps: Count = 960
    num_envs: Copies = 16


class Range(Block):
    low: float
    high: float


class Round(Block):
    """The best `trials` so far are brought to this many `seeds` each."""

    trials: Count
    seeds: Seeds


Length = Annotated[float, Field(gt=0, le=1)]  # as a share of the scale's steps


class Budget(Block):
    """What tuning spends on each method and task."""

    trials: Annotated[int, Field(ge=2, le=1000)] = 6
    seeds: Seeds = 3
    length: Length = 0.5
    lengths: dict[str, Length] = Field(default_factory=dict)  # by `<task>/<agent>` or `<task>`
    joint: bool = False  # sample the agent's and the bonus's options together
    rungs: Rungs | None = None  # that a trial's seeds take in turn
    halving: list[Round] = Field(default_factory=list)

    @property
    def rounds(self) -> list[Round]:
        return [Round(trials=self.trials, seeds=self.seeds), *self.halving]

    @property
    def runs(self) -> int:
        later = (y.trials * (y.seeds - x.seeds) for x, y in itertools.pairwise(self.rounds))
        return self.trials * self.seeds + sum(later)

    def steps(self, task: str, agent: str, full: int) -> int:
        """Of one trial."""
        length = self.lengths.get(f"{task}/{agent}", self.lengths.get(task, self.length))
        return math.ceil(full * length)

    @model_validator(mode="after")
    def _narrowing(self) -> Self:
        for before, after in itertools.pairwise(self.rounds):
            if after.trials >= before.trials or after.seeds <= before.seeds:
                raise ValueError("each round of halving needs fewer trials, and more seeds")
        return self


def _range_or_list(value: Any) -> Any:
    if isinstance(value, dict):
        try:
            return Range.model_validate(value)
        except ValidationError:
            pass
    elif isinstance(value, list) and value:
        return value
    raise ValueError("should be a list of values, or {low: ..., high: ...}")


Space = dict[str, Annotated[Range | list[Any], BeforeValidator(_range_or_list)]]


class Scale(Block):
    extends: Label | None = None
    groups: Groups = None
    seeds: Looks | None = None
    extra_runs: Allowances | None = None  # the most that the looks after the first may add
    rungs: Rungs | None = None  # of Figure 4
    only_envs: Names | None = None
    only_methods: Names | None = None
    set: Layer = Layer()
    envs: Annotated[dict[Label, Layer], Labelled] = Field(default_factory=dict)
    panels: Annotated[dict[Label, Panels], Labelled] = Field(default_factory=dict)  # by group
    stacking: Panels | None = None  # short for `panels: {stacking: ...}`
    ablations: Panels | None = None
    tuning: Budget | None = None
    verdicts: bool | None = None  # whether the runs are enough to judge claims about learning
    computations: Annotated[dict[Label, Section], Labelled] = Field(default_factory=dict)

    def own_groups(self) -> list[str]:
        """Those that its panels and computations add."""
        computed = (name for name in self.computations if name not in BUILT_IN["computation"])
        return [group for group in (*self.panels, *computed) if group not in GROUPS]

    def panels_by_key(self) -> dict[str, dict[str, Panel]]:
        """Each group's panels, by the key that they stand under. It ends with the group's name."""
        short = {"stacking": self.stacking, "ablations": self.ablations}
        found = {group: panels for group, panels in short.items() if panels is not None}
        return found | {f"panels.{group}": panels for group, panels in self.panels.items()}


class Selection(Block):
    """What `snakemake --config` may say."""

    scale: Label | None = None
    groups: Groups = None
    envs: Names | None = None
    methods: Names | None = None
    rungs: Rungs | None = None
    seeds: Looks | None = None
    seeds_per_job: Seeds | None = None
    compare: Label | None = None  # a method to set against the baselines, which `methods` narrows
    retrain: bool = False  # train the baselines that the published runs can't supply
    baselines: str | None = None  # a published folder, in place of the package's


class ParamsSchema(Block):
    format: int = FORMAT
    scale: Label = "quick"
    seeds_per_job: Seeds = 1
    methods: Annotated[dict[Label, MethodEntry], Labelled]
    envs: Annotated[dict[Label, EnvEntry], Labelled]
    scales: Annotated[dict[Label, Scale], Labelled]
    tuning: dict[str, Space] = Field(default_factory=dict)


@dataclass(frozen=True)
class Params:
    file: yaml_file.YamlFile
    values: ParamsSchema
    unlent: dict[str, UserError]  # by scale: a panel that it borrows is missing

    @property
    def root(self) -> Path:
        return self.file.path.parent

    @property
    def task_names(self) -> list[str]:
        return list(dict.fromkeys([*self.values.envs, *BUILT_IN["env"], *OUTSIDE_PATTERNS]))

    @property
    def top_rung(self) -> int:
        return max((len(entry.ladder) for entry in self.values.envs.values()), default=0)

    def groups_of(self, scale: str) -> list[str]:
        """All that it has, whether or not they run by default."""
        return [*GROUPS, *(x for y in self.lineage(scale, "").values() for x in y.own_groups())]

    def lineage(self, name: str, origin: str) -> dict[str, Scale]:
        """A scale and those that it extends, the most general first."""
        scales, chain = self.values.scales, [name]
        while (current := chain[0]) in scales and (parent := scales[current].extends):
            origin = self.file.where(f"scales.{current}.extends")
            if parent in chain:
                raise UserError(f"{origin}: scales extend each other in a circle. Remove one link.")
            chain.insert(0, parent)
        if current not in scales:
            raise UserError(f"{origin}: unknown scale '{current}'. {suggestion(current, scales)}")
        for borrower in self.unlent.keys() & chain:
            raise self.unlent[borrower]
        return {name: scales[name] for name in chain}


def check_format(file: yaml_file.YamlFile) -> None:
    """First, since the keys of another format would only be called unknown."""
    found = file.data.get("format", FORMAT) if isinstance(file.data, dict) else FORMAT
    if str(found) != str(FORMAT):
        raise file.error("format", f"this rrm reads format {FORMAT}, not {found!r}.")


def load(path: Path) -> Params:
    file = yaml_file.load(path.absolute(), prose=("question",))
    check_format(file)
    unlent = borrow_panels(file)
    return Params(file, file.parse(ParamsSchema), unlent)


def template_dir() -> Path:
    """The default params.yaml and workflow: inside a wheel, or else in the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def own_or_default(root: Path, name: str) -> Path:
    return root / name if (root / name).exists() else template_dir() / name


def nearest() -> Params:
    """The working directory's params.yaml, or else the default one."""
    return load(own_or_default(Path(), "params.yaml"))
