"""Expands params.yaml and the command line into cells."""

import itertools
import math
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, UserError, parse, suggestion
from rrm.config.params import EXPLORATION, GROUPS, MOST_RUNS, Params, Selection
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted
from rrm.planning.identity import Identities
from rrm.planning.layers import Layers, Placed
from rrm.planning.lint import lint
from rrm.planning.resolve import Resolver
from rrm.records.plan import FIGURE_4, PlannedCondition, PlannedRun


@dataclass(frozen=True)
class Grid:
    group: str
    panel: str
    tasks: list[str]
    methods: list[str]
    looks: list[int]
    rungs: dict[str, list[list[Setting]]]  # by task
    layers: list[Placed] = field(default_factory=list)
    axes: list[list[list[Setting]]] = field(default_factory=list)
    question: str = ""
    tune_on: list[list[Setting]] = field(default_factory=list)

    @property
    def size(self) -> int:
        places = sum(len(self.rungs[task]) for task in self.tasks)
        return places * len(self.methods) * math.prod(map(len, self.axes)) * self.looks[0]


def _known(kind: str, name: str, known: Iterable[str], origin: str) -> str:
    if (label := registry.normal_name(name)) not in known:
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


class Planner:
    """One scale of params.yaml, as `--config` narrows it."""

    def __init__(
        self,
        params: Params,
        options: Mapping[str, Any],
        identities: Identities | None = None,
        flag: str = "--config ",
    ) -> None:
        self.selection = selection = self.selection_of(options, flag)
        self.params, self.where = params, params.file.where
        self.identities = identities or Identities(params.root)
        self.scale = selection.scale or params.values.scale
        origin = f"{flag}scale" if selection.scale else self.where("scale")
        self.layers = Layers(params, self.scale, origin, self.identities.probe)
        self.resolver = Resolver(params, self.identities.probe)
        self.seeds_per_job = selection.seeds_per_job or params.values.seeds_per_job
        self.tasks = self.task_labels(selection.envs, "--config envs")
        self.methods = self.method_labels(selection.methods, "--config methods")
        for name, scale in params.values.scales.items():
            for task in scale.envs:
                self.task_labels([task], self.where(f"scales.{name}.envs.{task}"))
        if identities is None:  # else its owner has done this
            lint(params, self.identities.probe)

    @staticmethod
    def selection_of(options: Mapping[str, Any], flag: str = "--config ") -> Selection:
        try:
            return parse(Selection, dict(options))
        except OptionError as error:
            raise UserError(f"{flag}{error.key.partition('.')[0]}: {error.problem}") from None

    def task_labels(self, names: list[str] | None, origin: str) -> list[str]:
        known = self.params.task_names
        return [x.strip() if ":" in x else _known("env", x, known, origin) for x in names or []]

    def method_labels(self, names: list[str] | None, origin: str) -> list[str]:
        return [_known("method", x, self.params.values.methods, origin) for x in names or []]

    def inherited(self, key: str) -> tuple[Any, str]:
        """A scale's value, or that of the nearest one that it extends, and where it is written."""
        for name, scale in reversed(self.layers.scales.items()):
            if getattr(scale, key) is not None:
                return getattr(scale, key), self.where(f"scales.{name}.{key}")
        return None, ""

    @cached_property
    def groups(self) -> list[str]:
        """Those that are selected. By default a scale's list, and the groups that it adds."""
        known, listed, origin = [*GROUPS], [*GROUPS], ""
        for name, scale in self.layers.scales.items():
            added = [group for group in scale.own_groups() if group not in known]
            if scale.groups is not None:
                listed, origin = scale.groups, self.where(f"scales.{name}.groups")
            known, listed = known + added, listed + added
        if self.selection.groups is not None:
            listed, origin = self.selection.groups, "--config groups"
        return [_known("group", group, known, origin) for group in listed]

    def _looks(self, own: list[int] | None = None) -> list[int]:
        return self.selection.seeds or own or self.inherited("seeds")[0] or [1]

    def rungs(
        self, tasks: list[str], wanted: list[int] | None, origin: str
    ) -> dict[str, list[list[Setting]]]:
        """By task, the setting of each of its rungs. None leaves the rung to the other layers."""
        if wanted is None:
            return {task: [[]] for task in tasks}
        if max(wanted) > (top := self.params.top_rung):
            raise UserError(f"{origin}: no task has a rung {max(wanted)}. The highest is {top}.")
        return {
            task: [[Setting("rung", rung, origin)] for rung in self.layers.rungs(task, wanted)]
            for task in tasks
        }

    def panels(self) -> Iterator[Grid]:
        """A scale's panels of a group replace those of the scale that it extends."""
        by_group = {
            key.removeprefix("panels."): (f"scales.{name}.{key}", panels)
            for name, scale in self.layers.scales.items()
            for key, panels in scale.panels_by_key().items()
        }
        for group, (key, panels) in by_group.items():
            if group == EXPLORATION:
                raise self.params.file.error(key, "is Figure 4's group. Choose another name.")
            for label, panel in panels.items() if group in self.groups else ():
                at = f"{key}.{label}"
                tasks = self.task_labels(panel.envs, self.where(f"{at}.envs"))
                methods = self.method_labels(panel.methods, self.where(f"{at}.methods"))
                axes = [
                    [dotted(option, value, self.where(f"{at}.vary.{option}")) for value in values]
                    for option, values in panel.vary.items()
                ]
                yield Grid(
                    group,
                    label,
                    [task for task in tasks if task in (self.tasks or tasks)],
                    [method for method in methods if method in (self.methods or methods)],
                    self._looks(panel.seeds),
                    self.rungs(tasks, panel.rungs, self.where(f"{at}.rungs")),
                    [(panel.set, f"{at}.set")],
                    axes,
                    panel.question,
                    [self._settings(x, f"{at}.tune_on.{n}") for n, x in enumerate(panel.tune_on)],
                )

    def _settings(self, values: Mapping[str, Any], at: str) -> list[Setting]:
        return [x for key, y in values.items() for x in dotted(key, y, self.where(f"{at}.{key}"))]

    def figure_4(self, others: list[Grid]) -> Grid:
        """It also takes any name from the command line that no other group has."""
        values, used = self.params.values, [grid for grid in others if grid.size]

        def members(entries: Mapping[str, Any], asked: list[str], taken: set[str]) -> list[str]:
            own = [name for name, entry in entries.items() if entry.group == EXPLORATION]
            return [name for name in asked if name in own or name not in taken] if asked else own

        tasks = members(values.envs, self.tasks, {t for grid in used for t in grid.tasks})
        methods = members(values.methods, self.methods, {m for grid in used for m in grid.methods})
        if (only := self.inherited("only_envs"))[0] is not None and not self.tasks:
            tasks = self.task_labels(*only)
        if (only := self.inherited("only_methods"))[0] is not None and not self.methods:
            methods = self.method_labels(*only)
        asked = self.selection.rungs
        rungs = self.rungs(
            tasks, *((asked, "--config rungs") if asked else self.inherited("rungs"))
        )
        return Grid(EXPLORATION, FIGURE_4, tasks, methods, self._looks(), rungs)

    @cached_property
    def grids(self) -> list[Grid]:
        grids = list(self.panels())
        if EXPLORATION in self.groups:
            grids.insert(0, self.figure_4(grids))
        if (size := sum(grid.size for grid in grids)) > MOST_RUNS:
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
        return self.resolver.config(task, method, chosen)

    def conditions(self, left_out: Container[str] = ()) -> list[PlannedCondition]:
        """Of every task but those that are `left_out`."""
        conditions = []
        for grid in self.grids:
            seen: dict[str, list[Setting]] = {}
            points = ([*itertools.chain(*point)] for point in itertools.product(*grid.axes))
            places = [(x, rung) for x in grid.tasks if x not in left_out for rung in grid.rungs[x]]
            for (task, rung), extra, method in itertools.product(places, points, grid.methods):
                if rung and (
                    own := self.layers.merge(task, method, extra, grid.layers, False).get("rung")
                ):
                    raise own.error(f"the rungs are already chosen, by {rung[0].origin}. Keep one.")
                config = self.config(task, method, rung + extra, grid.layers, label=grid.panel)
                here, same = rung + extra, config.model_dump_json(exclude={"rung"})
                if (before := seen.setdefault(same, here)) is not here:
                    raise _repeated(config, before, here)
                point = {setting.key: setting.value for setting in extra}
                conditions.append(
                    PlannedCondition(grid.group, grid.panel, config, grid.looks[0], point)
                )
        return conditions

    def runs(self, conditions: list[PlannedCondition]) -> list[PlannedRun]:
        """Gives the cells their identities, which also shows if their components fit together."""
        self.identities.prepare(condition.config for condition in conditions)
        runs = []
        for condition in conditions:
            try:
                runs += self.identities.runs(condition)
            except UserError as error:
                raise self.params.file.error(
                    f"methods.{condition.config.method}", str(error)
                ) from None
        return runs
