"""This is the shape of params.yaml. Components check their own options later."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from rrm.config import yaml_file
from rrm.config.choices import Choice, load_choices
from rrm.config.errors import UserError, suggestion
from rrm.config.registry import BUILT_IN, SUITE_PATTERNS
from rrm.config.run import Effort
from rrm.config.schemas.base import Copies, Count, Natural, Options
from rrm.config.spellings import (
    Label,
    Labelled,
    Names,
    Rungs,
    RungsByTask,
    RunsByGroup,
    Section,
    Seeds,
    SeedsByGroup,
    SeedSchedule,
    Steps,
)
from rrm.upgrades import FORMAT, READABLE_FORMATS
from rrm.upgrades.params import upgrade_params

EXPLORATION = "exploration"  # the group of Figure 4
GROUPS = (EXPLORATION, "counts", "memories", "stacking", "ablations")  # a scale may add its own
FIGURE_4 = "figure-4"


class Block(Options):
    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


class Settings(Block):
    """This is part of a run's config. Its keys are those of `--set`."""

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
    """A layer has settings for every agent, and then those for one."""

    ppo: Settings = Settings()
    sac: Settings = Settings()
    q: Settings = Settings()


class EnvEntry(Layer):
    ladder: list[dict[str, Any]] = Field(default_factory=list)  # the task's options on rung 1, 2, …
    group: Label = EXPLORATION


class Range(Block):
    low: float
    high: float


def _range_or_list(value: Any) -> Any:
    if isinstance(value, dict):
        try:
            found = Range.model_validate(value)
        except ValidationError:
            pass
        else:
            ends = sorted({found.low, found.high})
            return Range(low=ends[0], high=ends[1]) if ends[1:] else ends
    elif isinstance(value, list) and value:
        return value
    raise ValueError("should be a list of values, or {low: ..., high: ...}")


Space = dict[str, Annotated[Range | list[Any], BeforeValidator(_range_or_list)]]


class MethodEntry(Settings):
    extends: Label | None = None  # a row whose settings, group and `tuned_as` this one starts from
    group: Label = EXPLORATION
    tuned_as: Label | None = None  # the method whose tuned values this one borrows
    tuning: Space = Field(default_factory=dict)  # what to try, beyond its agent's and its bonus's


class Panel(Block):
    """A panel is a grid: envs × methods × every combination in `vary`.

    Without `envs` or `methods` it takes all that belong to its group.
    """

    envs: Annotated[Names, Field(min_length=1)] | None = None
    methods: Annotated[Names, Field(min_length=1)] | None = None
    set: Layer = Layer()
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    rungs: RungsByTask | None = None
    seeds: SeedSchedule | None = None
    tune_on: list[dict[str, Any]] = Field(
        default_factory=list
    )  # the settings that share the trials
    question: str = ""  # what the report says above its figures


Panels = Annotated[dict[Label, Annotated[dict[Label, Panel], Labelled]], Labelled]  # by group


class Evaluation(Block):
    envs: list[dict[str, Any]] = Field(default=[{}])  # changes to the task; {} is as trained
    steps: Count = 960
    num_envs: Copies = 16


class Budget(Block):
    """Tuning spends this on each method and task."""

    trials: Annotated[int, Field(ge=2, le=1000)] = 24  # each is one run, at full length
    rungs: RungsByTask | None = None  # that share the trials


class Scale(Block):
    extends: Label | None = None
    groups: Names | None = None
    seeds: SeedsByGroup | None = None
    extra_runs: RunsByGroup | None = None  # the most that the stages after the first may add
    # These are for the panels that take their group's tasks or methods, as Figure 4 does.
    rungs: RungsByTask | None = None
    only_envs: Names | None = None
    only_methods: Names | None = None
    except_methods: Names | None = None  # which then run only when named
    first_env: Label | None = None  # whose first agent trains first, and is drawn at once
    set: Layer = Layer()
    envs: Annotated[dict[Label, Layer], Labelled] = Field(default_factory=dict)
    panels: Panels = Field(default_factory=dict)
    tuning: Budget | None = None
    verdicts: bool | None = None  # whether the runs are enough to judge claims about learning
    computations: Annotated[dict[Label, Section], Labelled] = Field(default_factory=dict)

    def own_groups(self) -> list[str]:
        """Return the groups that its panels and computations add."""
        computed = (name for name in self.computations if name not in BUILT_IN["computation"])
        return [group for group in (*self.panels, *computed) if group not in GROUPS]


class Selection(Block):
    """These are the keys of `snakemake --config`."""

    scale: Label | None = None
    groups: Names | None = None
    envs: Names | None = None
    methods: Names | None = None
    rungs: Rungs | None = None
    seeds: SeedSchedule | None = None
    seeds_per_job: Seeds | None = None
    compare: Label | None = None  # a method to set against the baselines, which `methods` narrows
    retrain: bool = False  # train the baselines that the published runs can't supply
    baselines: str | None = None  # a published folder, in place of the package's
    most_seeds: Seeds | None = None  # up to which a comparison adds seeds
    entries: str | None = None  # the file in which `rrm.compare` has put those of `with_entries`


class ParamsSchema(Block):
    format: int = FORMAT
    scale: Label = "quick"
    seeds_per_job: Seeds | None = None
    methods: Annotated[dict[Label, MethodEntry], Labelled]
    envs: Annotated[dict[Label, EnvEntry], Labelled]
    panels: Panels = Field(default_factory=dict)
    scales: Annotated[dict[Label, Scale], Labelled]
    # By built-in component, the options that it and its subclasses have unless they are set.
    defaults: Annotated[dict[Label, dict[str, Any]], Labelled] = Field(default_factory=dict)
    tuning: dict[str, Space] = Field(default_factory=dict)


Entries = dict[str, dict[str, Any]]  # under `methods` and `envs`, by label


@dataclass(frozen=True)
class Params:
    file: yaml_file.YamlFile
    values: ParamsSchema
    root: Path  # of the study, which may have no params.yaml of its own
    entries: Entries = field(default_factory=dict)  # that were added to the file's

    def choices(self, scales: list[str]) -> dict[str, Choice]:
        """A study with the default params.yaml has the default choices too, under its own."""
        folders = dict.fromkeys([self.file.path.parent, self.root])
        return {k: x for folder in folders for k, x in load_choices(folder, scales).cells.items()}

    @property
    def task_names(self) -> list[str]:
        return list(dict.fromkeys([*self.values.envs, *BUILT_IN["env"], *SUITE_PATTERNS]))

    @property
    def top_rung(self) -> int:
        return max((len(entry.ladder) for entry in self.values.envs.values()), default=0)

    @property
    def panels(self) -> dict[str, dict[str, Panel]]:
        """These are the top-level panels by group. Figure 4 needs no entry."""
        return {EXPLORATION: {FIGURE_4: Panel()}} | self.values.panels

    @property
    def groups(self) -> list[str]:
        """These are the groups of any scale."""
        own = [group for scale in self.values.scales.values() for group in scale.own_groups()]
        return list(dict.fromkeys([*GROUPS, *self.panels, *own]))

    def written_panels(self) -> Iterator[tuple[str, str, Panel]]:
        """Yield the key, the label and the entry of each panel, at the top level or in a scale."""
        places = {f"scales.{name}.panels": x.panels for name, x in self.values.scales.items()}
        for at, groups in ({"panels": self.panels} | places).items():
            for group, panels in groups.items():
                for label, panel in panels.items():
                    yield f"{at}.{group}.{label}", label, panel

    def members(self, group: str, section: str) -> list[str]:
        """Return the `envs` or the `methods` that belong to a group."""
        if section == "envs":
            return [name for name, entry in self.values.envs.items() if entry.group == group]
        return [name for name in self.values.methods if self.of_row(name, "group") == group]

    def groups_of(self, scale: str) -> list[str]:
        """Return all groups that a scale has, whether or not they run by default."""
        own = [group for each in self.lineage(scale, "").values() for group in each.own_groups()]
        return list(dict.fromkeys([*GROUPS, *self.panels, *own]))

    def _ancestry(self, section: str, what: str, name: str, origin: str) -> dict[str, Any]:
        entries, chain = getattr(self.values, section), [name]
        while True:
            current = chain[0]
            if current not in entries:
                known = suggestion(current, entries)
                raise UserError(f"{origin}: unknown {what} '{current}'. {known}")
            parent = entries[current].extends
            if parent is None:
                return {name: entries[name] for name in chain}
            origin = self.file.where(f"{section}.{current}.extends")
            if parent in chain:
                raise UserError(
                    f"{origin}: {section} extend each other in a circle. Remove one link."
                )
            chain.insert(0, parent)

    def lineage(self, name: str, origin: str) -> dict[str, Scale]:
        """Return a scale and those that it extends, the most general first."""
        return self._ancestry("scales", "scale", name, origin)

    def rows(self, method: str) -> dict[str, MethodEntry]:
        """Return a method's row and those that it extends, the most general first."""
        return self._ancestry("methods", "method", method, "")

    def of_row(self, method: str, key: str) -> Any:
        """Return a row's `group`, `tuned_as` or `tuning`, which it may inherit."""
        rows = list(self.rows(method).values())
        giving = [row for row in rows if key in row.model_fields_set]
        return getattr((giving or rows)[-1], key)


def check_format(file: yaml_file.YamlFile) -> None:
    """Call this first, since the keys of a newer format would only be called unknown."""
    found = file.data.get("format", FORMAT) if isinstance(file.data, dict) else FORMAT
    if str(found) not in map(str, READABLE_FORMATS):
        raise file.error("format", f"this rrm reads formats up to {FORMAT}, not {found!r}.")


def load(path: Path) -> Params:
    file = yaml_file.load(path.absolute(), prose=("question",))
    check_format(file)
    data, moved = upgrade_params(file.data)
    file = replace(file, data=data, moved=moved)
    return Params(file, file.parse(ParamsSchema), file.path.parent)


def with_entries(params: Params, entries: Entries) -> Params:
    """Return params with further rows and tasks. The file stays as it is."""
    data, every, added = dict(params.file.data), dict(params.entries), params.file.added
    for section, new in entries.items():
        data[section] = (data[section] or {}) | new
        every[section] = every.get(section, {}) | new
        added += tuple(f"{section}.{label}" for label in new)
    file = replace(params.file, data=data, added=added)
    return Params(file, file.parse(ParamsSchema), params.root, every)


def template_dir() -> Path:
    """Return where the default params.yaml and workflow are: in the wheel, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def own_or_default(root: Path, name: str) -> Path:
    return root / name if (root / name).exists() else template_dir() / name


def nearest(root: Path = Path()) -> Params:
    """Load a folder's params.yaml, or else the default one for that folder."""
    return replace(load(own_or_default(root, "params.yaml")), root=root.absolute())
