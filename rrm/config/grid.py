"""Expands params.yaml and the command line into a plan."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from rrm.config import computations
from rrm.config.errors import UserError, first_problem, suggestion
from rrm.config.identity import Hasher
from rrm.config.params import (
    MOST_RUNS,
    PANELLED,
    STUDIES,
    Block,
    Label,
    Layer,
    Names,
    Params,
    Seeds,
)
from rrm.config.plan import FIGURE_4, Plan, PlannedRun
from rrm.config.registry import normal_name
from rrm.config.resolve import Resolver
from rrm.config.settings import Setting, dotted
from rrm.config.yaml_file import Location


class Selection(Block):
    """What `snakemake --config` may say."""

    scale: Label | None = None
    studies: Names | None = None
    envs: Names | None = None
    methods: Names | None = None
    seeds: Seeds | None = None
    seeds_per_job: Seeds | None = None


@dataclass(frozen=True)
class _Grid:
    study: str
    panel: str
    tasks: list[str]
    methods: list[str]
    seeds: int
    layer: tuple[Layer, Location] | None = None
    axes: list[list[Setting]] = field(default_factory=list)

    @property
    def pairs(self) -> Iterator[tuple[str, str]]:
        return itertools.product(self.tasks, self.methods)

    @property
    def size(self) -> int:
        return len(self.tasks) * len(self.methods) * math.prod(map(len, self.axes)) * self.seeds


def select(options: Mapping[str, Any]) -> Selection:
    try:
        return Selection.model_validate(dict(options))
    except ValidationError as error:
        location, problem = first_problem(error, Selection)
        raise UserError(f"--config {location[0]}: {problem}") from None


def chosen_scale(params: Params, name: str | None, flag: str) -> Resolver:
    if name is None:
        return Resolver(params, params.values.scale, params.file.where(("scale",)))
    return Resolver(params, normal_name(name), flag)


class Planner:
    def __init__(self, params: Params, selection: Selection) -> None:
        self.params, self.selection = params, selection
        self.resolver = chosen_scale(params, selection.scale, "--config scale")
        self.scale = self.resolver.scales[-1][0]
        self.seeds_per_job = selection.seeds_per_job or params.values.seeds_per_job
        self.tasks = self._tasks(selection.envs, "--config envs")
        self.methods = self._methods(selection.methods, "--config methods")
        for name, scale in params.values.scales.items():
            for task in scale.envs:
                self._tasks([task], params.file.where(("scales", name, "envs", task)))

        studies, location = self.inherited("studies")
        origin = "--config studies" if selection.studies is not None else self.where(location)
        self.studies = next(x for x in (selection.studies, studies, list(STUDIES)) if x is not None)
        for study in self.studies:
            if study not in STUDIES:
                raise UserError(f"{origin}: unknown study '{study}'. {suggestion(study, STUDIES)}")

    def where(self, location: Location) -> str:
        return self.params.file.where(location)

    def _tasks(self, names: list[str] | None, origin: str) -> list[str]:
        return [self.resolver.task_label(name, origin) for name in names or []]

    def _methods(self, names: list[str] | None, origin: str) -> list[str]:
        return [self.resolver.method_label(name, origin) for name in names or []]

    def inherited(self, key: str) -> tuple[Any, Location]:
        for name, scale in reversed(self.resolver.scales):
            if getattr(scale, key) is not None:
                return getattr(scale, key), ("scales", name, key)
        return None, ()

    def seeds(self, own: int | None = None) -> int:
        return self.selection.seeds or own or self.inherited("seeds")[0] or 1

    def panels(self, study: str) -> Iterator[_Grid]:
        panels, at = self.inherited(study)
        for name, panel in (panels or {}).items():
            tasks = self._tasks(panel.envs, self.where((*at, name, "envs")))
            methods = self._methods(panel.methods, self.where((*at, name, "methods")))
            axes = [
                [dotted(key, value, self.where((*at, name, "vary", key))) for value in values]
                for key, values in panel.vary.items()
            ]
            yield _Grid(
                study,
                name,
                [task for task in tasks if task in (self.tasks or tasks)],
                [method for method in methods if method in (self.methods or methods)],
                self.seeds(panel.seeds),
                (panel.set, (*at, name, "set")),
                axes,
            )

    def exploration(self, others: list[_Grid]) -> _Grid:
        """Figure 4 also takes any name from the command line that no other study has."""

        def members(entries: Mapping[str, Any], asked: list[str], elsewhere: set[str]) -> list[str]:
            own = [name for name, entry in entries.items() if entry.study == "exploration"]
            return (
                [name for name in asked if name in own or name not in elsewhere] if asked else own
            )

        values, used = self.params.values, [grid for grid in others if grid.size]
        tasks = members(values.envs, self.tasks, {t for grid in used for t in grid.tasks})
        methods = members(values.methods, self.methods, {m for grid in used for m in grid.methods})
        only, location = self.inherited("only_envs")
        if only is not None and not self.tasks:
            tasks = self._tasks(only, self.where(location))
        only, location = self.inherited("only_methods")
        if only is not None and not self.methods:
            methods = self._methods(only, self.where(location))
        return _Grid("exploration", FIGURE_4, tasks, methods, self.seeds())

    def runs(self) -> list[PlannedRun]:
        grids = [g for study in PANELLED if study in self.studies for g in self.panels(study)]
        if "exploration" in self.studies:
            grids.insert(0, self.exploration(grids))
        if (size := sum(grid.size for grid in grids)) > MOST_RUNS:
            raise UserError(
                f"The grid has {size:,} runs, past the limit of {MOST_RUNS:,}. "
                "Lower seeds, or select fewer envs, methods or `vary` values."
            )
        hasher, runs = Hasher(self.params.root), []
        for grid in grids:
            points = itertools.product(*grid.axes)
            for task, extra, method in itertools.product(grid.tasks, points, grid.methods):
                first = self.resolver.resolve(task, method, extra, grid.layer)
                configs = (first.model_copy(update={"seed": seed}) for seed in range(grid.seeds))
                point = {setting.key: setting.value for setting in extra}
                runs += [PlannedRun(grid.study, grid.panel, c, hasher(c), point) for c in configs]
        return runs


def make_plan(params: Params, options: Mapping[str, Any] | None = None) -> Plan:
    planner = Planner(params, select(options or {}))
    runs = planner.runs()
    studies = [s for s in planner.studies if s != "stacking" or _stacking_wanted(planner, runs)]
    found = computations.plan(params, planner.resolver.scales, studies, runs)
    if not found:
        raise UserError("Nothing is selected. Name at least one study, env and method that meet.")
    verdicts = planner.inherited("verdicts")[0] is not False
    return Plan(
        planner.scale, runs, found, planner.seeds_per_job, verdicts, planner.resolver.choices
    )


def _stacking_wanted(planner: Planner, runs: list[PlannedRun]) -> bool:
    filtered = planner.tasks or planner.methods
    return not filtered or any(run.study == "stacking" for run in runs)
