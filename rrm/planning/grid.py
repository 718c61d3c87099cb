"""Expands params.yaml and the command line into conditions."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolz import unique

from rrm.config import registry
from rrm.config.choices import SPREAD
from rrm.config.errors import OptionError, UserError, parse, suggestion
from rrm.config.params import GROUPS, Params, Selection
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted
from rrm.config.spellings import ALL, MOST_RUNS
from rrm.planning.layers import Layers, Placed
from rrm.planning.panels import ScalePanel, panels_of
from rrm.planning.resolve import Resolver
from rrm.records.plan import PlannedCondition

WantedRungs = dict[str, list[int]] | None  # by `<task>/<agent>`, `<task>` or `all`


@dataclass(frozen=True)
class Grid:
    """This is a panel, as a selection narrows it."""

    group: str
    panel: str
    tasks: list[str]
    methods: list[str]
    rows: list[str]  # its methods when none is selected
    seed_schedule: list[int]
    rungs: tuple[WantedRungs, str]  # and where they are written
    layers: list[Placed]
    axes: list[list[list[Setting]]]
    question: str
    tune_on: list[list[Setting]]


def _known(kind: str, name: str, known: Iterable[str], origin: str) -> str:
    label = registry.normal_name(name)
    if label not in known:
        raise UserError(f"{origin}: unknown {kind} '{name}'. {suggestion(label, known)}")
    return label


def _repeated(config: RunConfig, first: list[Setting], second: list[Setting]) -> UserError:
    """Two places of a grid would count the same seeds twice."""
    pairs = zip(first, second, strict=False)
    culprit = next((y for x, y in pairs if x is not y), second[-1])
    both = " and ".join(", ".join(f"{x.key} {x.value}" for x in y) for y in (first, second))
    return culprit.error(
        f"{both} give {config.method} the same runs on {config.task}, which would then count "
        "twice. Keep one."
    )


def selection_of(options: Mapping[str, Any], flag: str = "--config ") -> Selection:
    try:
        return parse(Selection, dict(options))
    except OptionError as error:
        raise UserError(f"{flag}{error.key.partition('.')[0]}: {error.problem}") from None


class Planner:
    """This is one scale of params.yaml, as `--config` narrows it."""

    def __init__(
        self,
        params: Params,
        options: Mapping[str, Any],
        flag: str = "--config ",
        with_named_rows: bool = False,
    ) -> None:
        """`with_named_rows` adds those of `except_methods`."""
        self.params, self.with_named_rows = params, with_named_rows
        self.where = params.file.where
        self.selection = selection_of(options, flag)
        self.scale = self.selection.scale or params.values.scale
        origin = f"{flag}scale" if self.selection.scale else self.where("scale")
        self.layers = Layers(params, self.scale, origin)
        self.seeds_per_job = self.selection.seeds_per_job or params.values.seeds_per_job
        self.tasks = self.task_labels(self.selection.envs, "--config envs")
        self.methods = self.method_labels(self.selection.methods, "--config methods")

    def task_labels(self, names: list[str] | None, origin: str) -> list[str]:
        known = self.params.task_names
        return [
            registry.normal_name(x) if ":" in x else _known("env", x, known, origin)
            for x in names or []
        ]

    def method_labels(self, names: list[str] | None, origin: str) -> list[str]:
        return [_known("method", x, self.params.values.methods, origin) for x in names or []]

    def inherited(self, key: str) -> tuple[Any, str]:
        """Return a scale's own or inherited value, and where it is written."""
        for name, scale in reversed(self.layers.scales.items()):
            if getattr(scale, key) is not None:
                return getattr(scale, key), self.where(f"scales.{name}.{key}")
        return None, ""

    @property
    def has_verdicts(self) -> bool:
        return self.inherited("verdicts")[0] is not False

    @cached_property
    def groups(self) -> list[str]:
        """These are selected. By default they are a scale's list, and any that it adds.

        A group of top-level panels that no scale lists runs at every scale.
        """
        known = list(dict.fromkeys([*GROUPS, *self.params.panels]))
        listed, origin = known, ""
        for name, scale in self.layers.scales.items():
            added = [group for group in scale.own_groups() if group not in known]
            if scale.groups is not None:
                listed, origin = scale.groups, self.where(f"scales.{name}.groups")
            known, listed = known + added, listed + added
        in_a_list = {x for scale in self.params.values.scales.values() for x in scale.groups or []}
        listed = listed + [x for x in self.params.panels if x not in {*GROUPS, *in_a_list, *listed}]
        if self.selection.groups is not None:
            listed, origin = self.selection.groups, "--config groups"
        return [_known("group", group, known, origin) for group in listed]

    @cached_property
    def panels(self) -> list[ScalePanel]:
        return panels_of(self.params, self.layers.scales)

    def rungs(
        self, task: str, method: str, wanted: WantedRungs, origin: str
    ) -> list[list[Setting]]:
        """Return the setting of each rung. With none `wanted`, that is left to the other layers."""
        wanted = wanted or {}
        keys = [task, ALL]
        if any(key.startswith(f"{task}/") for key in wanted):
            keys.insert(0, f"{task}/{self.layers.agent_of(method)}")
        rungs = next((wanted[key] for key in keys if key in wanted), None)
        if rungs is None:
            return [[]]
        top = self.params.top_rung
        if max(rungs) > top:
            raise UserError(f"{origin}: no task has a rung {max(rungs)}. The highest is {top}.")
        return [[Setting("rung", rung, origin)] for rung in self.layers.rungs(task, rungs)]

    def _members(self, panel: ScalePanel, key: str, asked: list[str], taken: set[str]) -> list[str]:
        """Return those of a panel's `envs` or `methods` that are `asked` for, or else all.

        One that lists none has its group's, and takes any selected name that is not `taken`.
        """
        labels = self.task_labels if key == "envs" else self.method_labels
        if getattr(panel.values, key) is not None:
            listed = labels(getattr(panel.values, key), self.where(panel.at(key)))
            return [name for name in listed if not asked or name in asked]
        own = self.params.members(panel.group, key)
        if asked:
            return [name for name in asked if name in own or name not in taken]
        only, origin = self.inherited(f"only_{key}")
        if only is not None:
            return labels(only, origin)
        if key == "envs" or self.with_named_rows:
            return own
        left_out = [registry.normal_name(x) for x in self.inherited("except_methods")[0] or []]
        return [name for name in own if name not in left_out]

    def _wanted_rungs(self, panel: ScalePanel) -> tuple[WantedRungs, str]:
        if panel.takes_its_group and self.selection.rungs:
            return {ALL: self.selection.rungs}, "--config rungs"
        if panel.takes_its_group and panel.values.rungs is None:
            return self.inherited("rungs")
        return panel.values.rungs, self.where(panel.at("rungs"))

    def _settings(self, values: Mapping[str, Any], at: str) -> list[Setting]:
        return [x for key, y in values.items() for x in dotted(key, y, self.where(f"{at}.{key}"))]

    def grid(self, panel: ScalePanel, others: Iterable[Grid] = ()) -> Grid:
        """`others` are the selected grids that list their tasks and methods."""
        values, running = panel.values, [grid for grid in others if grid.tasks and grid.methods]
        by_group = self.inherited("seeds")[0] or {}
        taken_tasks = {task for grid in running for task in grid.tasks}
        taken_methods = {method for grid in running for method in grid.methods}
        return Grid(
            group=panel.group,
            panel=panel.label,
            tasks=self._members(panel, "envs", self.tasks, taken_tasks),
            methods=self._members(panel, "methods", self.methods, taken_methods),
            rows=self._members(panel, "methods", [], set()),
            seed_schedule=self.selection.seeds
            or values.seeds
            or by_group.get(panel.group)
            or by_group.get(ALL, [1]),
            rungs=self._wanted_rungs(panel),
            layers=[(values.set, panel.at("set"))],
            axes=[
                [self._settings({option: value}, panel.at("vary")) for value in tried]
                for option, tried in values.vary.items()
            ],
            question=values.question,
            tune_on=[
                self._settings(turn, f"{panel.at('tune_on')}.{number}")
                for number, turn in enumerate(values.tune_on)
            ],
        )

    def grids_of(self, panels: list[ScalePanel]) -> list[Grid]:
        listed = [self.grid(panel) for panel in panels if not panel.takes_its_group]
        return [self.grid(panel, listed) for panel in panels]

    def _size(self, grid: Grid) -> int:
        """Count the runs of its first stage, as if no agent had rungs of its own."""
        wanted = grid.rungs[0] or {}
        rungs = (self.layers.rungs(x, wanted.get(x) or wanted.get(ALL, [0])) for x in grid.tasks)
        points = math.prod(map(len, grid.axes))
        return sum(map(len, rungs)) * len(grid.methods) * points * grid.seed_schedule[0]

    @cached_property
    def grids(self) -> list[Grid]:
        grids = self.grids_of([panel for panel in self.panels if panel.group in self.groups])
        size = sum(map(self._size, grids))
        if size > MOST_RUNS:
            raise UserError(
                f"The grid has {size:,} runs, past the limit of {MOST_RUNS:,}. "
                "Lower seeds, or select fewer envs, methods or `vary` values."
            )
        return grids

    def config(
        self,
        task: str,
        method: str,
        extra: Iterable[Setting] = (),
        panel: Iterable[Placed] = (),
        tuned: bool = True,
        label: str = "",
    ) -> RunConfig:
        chosen = self.layers.merge(task, method, list(extra), list(panel), tuned, label)
        return Resolver(self.params).config(task, method, chosen)

    def spread(
        self,
        task: str,
        method: str,
        extra: Iterable[Setting] = (),
        panel: Iterable[Placed] = (),
        label: str = "",
    ) -> list[RunConfig]:
        """Return the configs that a condition's seeds take in turn.

        A scale that judges no claim has no use for tuning's luck, so it has the single best.
        """
        extra, panel = list(extra), list(panel)
        choice = self.layers.choices.of(task, method, label)
        if not (choice and choice.spread and self.has_verdicts):
            return [self.config(task, method, extra, panel, label=label)]
        chosen = (
            self.layers.merge(task, method, extra, panel, True, label, x) for x in range(SPREAD)
        )
        return [Resolver(self.params).config(task, method, settings) for settings in chosen]

    def _refuse_a_second_rung(
        self, grid: Grid, task: str, method: str, rung: Setting, varied: list[Setting]
    ) -> None:
        other = self.layers.merge(task, method, varied, grid.layers, tuned=False).get("rung")
        if other:
            raise other.error(f"the rungs are already chosen, by {rung.origin}. Keep one.")

    def _places(self, grid: Grid) -> Iterator[tuple[str, list[Setting], list[str]]]:
        """Yield each task and rung, with the methods that run there."""
        for task in grid.tasks:
            rungs = {method: self.rungs(task, method, *grid.rungs) for method in grid.methods}
            for rung in unique(itertools.chain(*rungs.values()), key=tuple):
                yield task, rung, [method for method in grid.methods if rung in rungs[method]]

    def conditions_of(self, grid: Grid) -> list[PlannedCondition]:
        points = [list(itertools.chain(*point)) for point in itertools.product(*grid.axes)]
        conditions, seeds = [], grid.seed_schedule[0]
        seen: dict[str, list[Setting]] = {}
        for task, rung, methods in self._places(grid):
            for varied, method in itertools.product(points, methods):
                if rung:
                    self._refuse_a_second_rung(grid, task, method, rung[0], varied)
                spread = self.spread(task, method, rung + varied, grid.layers, grid.panel)
                settings = spread[0].model_dump_json(exclude={"rung"})
                if settings in seen:
                    raise _repeated(spread[0], seen[settings], rung + varied)
                seen[settings] = rung + varied
                point = {setting.key: setting.value for setting in varied}
                conditions.append(PlannedCondition(grid.group, grid.panel, spread, seeds, point))
        return conditions

    def conditions(self) -> list[PlannedCondition]:
        return [condition for grid in self.grids for condition in self.conditions_of(grid)]
