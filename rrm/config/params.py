"""The shape of params.yaml. Component options are checked later, by their own schemas."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from rrm.config import yaml_file
from rrm.config.errors import first_problem
from rrm.config.registry import normal_name
from rrm.config.run import Effort
from rrm.config.schemas.base import Options

FORMAT = 1
MOST_RUNS = 20_000
STUDIES = ("exploration", "counts", "memories", "stacking", "ablations")
PANELLED = ("stacking", "ablations")  # the studies that are lists of panels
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
        return yaml_file.parse_value(value)
    return value


Label = Annotated[str, BeforeValidator(_label)]
Names = Annotated[list[str], BeforeValidator(_names)]
Section = Annotated[dict[str, Any], BeforeValidator(_section)]
Steps = Annotated[int, Field(ge=1, le=10**12, strict=False), BeforeValidator(_whole_number)]
Seeds = Annotated[int, Field(ge=1, le=MOST_RUNS)]
Labelled = BeforeValidator(_distinct_labels)


class Block(Options):
    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


class Settings(Block):
    """Part of a run's config. Its keys are those of `--set`."""

    steps: Steps | None = None
    optimise: Effort | None = None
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


Study = Literal["exploration", "stacking", "ablations"]


class EnvEntry(Layer):
    study: Study = "exploration"


class MethodEntry(Settings):
    study: Study = "exploration"
    tuned_as: Label | None = None  # the method whose tuned values this one borrows


class Panel(Block):
    """A grid of a study: envs × methods × every combination in `vary`."""

    envs: Names = Field(min_length=1)
    methods: Names = Field(min_length=1)
    set: Layer = Layer()
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    seeds: Seeds | None = None


class Range(Block):
    low: float
    high: float


class Budget(Block):
    """What tuning spends on each method and task."""

    trials: Annotated[int, Field(ge=2, le=1000)] = 6
    seeds: Seeds = 3
    length: Annotated[float, Field(gt=0, le=1)] = 0.5  # as a share of the scale's steps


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
    studies: Names | None = None
    seeds: Seeds | None = None
    only_envs: Names | None = None
    only_methods: Names | None = None
    set: Layer = Layer()
    envs: Annotated[dict[Label, Layer], Labelled] = Field(default_factory=dict)
    stacking: Annotated[dict[Label, Panel], Labelled] | None = None
    ablations: Annotated[dict[Label, Panel], Labelled] | None = None
    tuning: Budget | None = None
    verdicts: bool | None = None  # whether the runs are enough to judge claims about learning
    computations: dict[str, Section] = Field(default_factory=dict)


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

    @property
    def root(self) -> Path:
        return self.file.path.parent


def load(path: Path) -> Params:
    file = yaml_file.load(path.absolute())
    found = file.data.get("format", FORMAT) if isinstance(file.data, dict) else FORMAT
    if str(found) != str(FORMAT):
        raise file.error(("format",), f"this rrm reads format {FORMAT}, not {found!r}.")
    try:
        values = ParamsSchema.model_validate(file.data)
    except ValidationError as error:
        location, problem = first_problem(error, ParamsSchema)
        raise file.error(tuple(part for part in location if part != "[key]"), problem) from None
    # Labels lose their capitals, and must still lead to their lines.
    file.lines.update({_labels_only(location): line for location, line in file.lines.items()})
    return Params(file, values)


def _labels_only(location: yaml_file.Location) -> yaml_file.Location:
    labelled = ("methods", "envs", "scales", *PANELLED)
    pairs = zip(("", *location), location, strict=False)
    return tuple(normal_name(part) if parent in labelled else part for parent, part in pairs)


def template_dir() -> Path:
    """The default params.yaml and workflow: inside a wheel, or else in the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def nearest() -> Params:
    """The working directory's params.yaml, or else the default one."""
    own = Path("params.yaml")
    return load(own if own.exists() else template_dir() / own)
