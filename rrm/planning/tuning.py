"""Plans the runs of the `tune` target: the same number for each method, task and tuned panel."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from toolz import groupby

from rrm.config import components, live
from rrm.config.errors import UserError
from rrm.config.params import Budget, Params, Space
from rrm.config.registry import normal_name
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted
from rrm.config.spellings import MOST_RUNS
from rrm.identity.identities import Identities
from rrm.planning import sampling
from rrm.planning.grid import Grid, Planner
from rrm.planning.runs import planned_runs
from rrm.records.plan import FIRST_SEED, TUNING, PlannedCondition, Sweep


def budget_of(planner: Planner) -> Budget:
    return planner.inherited("tuning")[0] or Budget()


def _entry(params: Params, config: RunConfig, parts: list[str]) -> dict[str, Space]:
    """Return the first of these entries that `tuning` has, if any. A task's own goes first."""
    names = (name for part in parts for name in (f"{config.task}/{part}", part))
    name = next(filter(params.values.tuning.__contains__, names), None)
    return {f"tuning.{name}": params.values.tuning[name]} if name else {}


def _spaces(params: Params, config: RunConfig) -> dict[str, Space]:
    """Return what a method samples, by its key: its agent's entry, its bonus's and its row's."""
    agent, bonus = config.agent["name"], config.bonus["name"]
    wanted = [[agent, components.family("agent", agent)]]
    if components.family("bonus", bonus) != "none":
        wanted.append([bonus, components.family("bonus", bonus), "bonus"])
    spaces: dict[str, Space] = {}
    own = params.of_row(config.method, "tuning")
    for parts in wanted:
        entry = _entry(params, config, parts)
        if not entry and not own:
            cure = f"Add {live.without_token(parts[0])}, or give its row a `tuning`."
            raise params.file.error("tuning", f"has nothing to try for {config.method}. {cure}")
        spaces |= entry
    return spaces | {f"methods.{config.method}.tuning": own}


@dataclass(frozen=True)
class Search:
    """This is the tuning of one method on one task of a panel, before its runs have hashes."""

    planner: Planner
    grid: Grid
    task: str
    method: str
    first_seed: int = FIRST_SEED

    @cached_property
    def _places(self) -> list[list[Setting]]:
        planner = self.planner
        origin = f"{planner.inherited('tuning')[1]}.rungs"
        wanted = budget_of(planner).rungs
        return self.grid.tune_on or planner.rungs(self.task, self.method, wanted, origin)

    def _config(self, settings: list[Setting]) -> RunConfig:
        return self.planner.config(self.task, self.method, settings, self.grid.layers, tuned=False)

    @cached_property
    def untuned(self) -> RunConfig:
        return self._config(self._places[0])

    @cached_property
    def _set_by_panel(self) -> set[str]:
        agent = self.planner.layers.agent_of(self.method)
        own = self.planner.layers.for_agent(agent, self.grid.layers)
        return {x.key for x in itertools.chain(own, *itertools.chain(*self.grid.axes))}

    @property
    def name(self) -> str:
        """A panel that sets nothing tunes the method as such, for every panel to use."""
        name = f"{self.task}/{self.method}"
        return f"{name}/{self.grid.panel}" if self._set_by_panel else name

    @cached_property
    def _axes(self) -> dict[str, tuple[sampling.Values, str]]:
        """These are the values of each option that is free to vary, and where they are written."""
        params = self.planner.params
        fixed = self._set_by_panel | {x.key for x in self.planner.layers.row(self.method)}
        return {
            key: (values, params.file.where(f"{at}.{key}"))
            for at, space in _spaces(params, self.untuned).items()
            for key, values in space.items()
            if key not in fixed
        }

    def _place_numbers(self) -> list[int]:
        """Each place gets a run of successive trials, which alone covers the space evenly."""
        trials = budget_of(self.planner).trials
        return [trial * len(self._places) // trials for trial in range(trials)]

    @cached_property
    def trials(self) -> list[PlannedCondition]:
        """Each is one run, with a point and a seed of its own. There may be nothing to tune."""
        return list(self._trials()) if self._axes else []

    def _trials(self) -> Iterator[PlannedCondition]:
        parts = self.untuned.components()
        kinds = [components.family(kind, x["name"]) for key, kind, x in parts if key != "env"]
        # A user's class may be renamed, which should retrain nothing.
        name = [self.first_seed, *(kind for kind in kinds if ":" not in kind)]
        places = self._place_numbers()
        panel = self.grid.panel if self._set_by_panel else TUNING
        for number, point in enumerate(sampling.positions(len(self._axes), len(places), name)):
            settings = []
            for (key, (values, origin)), position in zip(self._axes.items(), point, strict=True):
                settings += dotted(key, sampling.value_at(values, position), origin)
            config = self._config(self._places[places[number]] + settings)
            tried = {setting.key: setting.value for setting in settings}
            yield PlannedCondition(
                TUNING, panel, [config.seeded(self.first_seed + number)], 1, tried
            )

    def sweep(self, identities: Identities) -> Sweep | None:
        runs = planned_runs(self.planner.params, identities, self.trials)
        if not runs:
            return None
        written = self.planner.layers.merge(self.task, self.method, [], [], tuned=False)
        tried = {key for run in runs for key in run.point}
        return Sweep(
            name=self.name,
            runs=runs,
            places=self._place_numbers(),
            space={key: values for key, (values, _) in self._axes.items()},
            replaced={key: x.value for key, x in written.items() if key in tried},
            siblings=[self.name],
        )


def _but_for_its_memory(planner: Planner, method: str) -> dict[str, object]:
    return {
        x.key: normal_name(str(x.value)) if x.key.endswith(".name") else x.value
        for x in planner.layers.row(method)
        if not x.key.startswith("memory.")
    }


def _families(planner: Planner, grid: Grid) -> Iterator[list[str]]:
    """Yield each selected method with its siblings: the panel's rows that differ only in memory.

    A row that borrows its tuned values stands for the one that it borrows from.
    """

    def lenders(methods: list[str]) -> list[str]:
        return list(dict.fromkeys(planner.layers.choices.lenders.get(x, x) for x in methods))

    rows, done = lenders([*grid.rows, *grid.methods]), set()
    for method in lenders(grid.methods):
        if method not in done:
            own = _but_for_its_memory(planner, method)
            family = [row for row in rows if _but_for_its_memory(planner, row) == own]
            done.update(family)
            yield family


def searches(planner: Planner) -> list[list[Search]]:
    """Return the siblings on each task of each panel that is tuned.

    A panel is tuned if it has `tune_on`. One that takes its group's tasks or methods always is,
    and by default on the budget's rungs.
    """
    for key in ("seeds", "rungs"):
        if getattr(planner.selection, key) is not None:
            raise UserError(
                f"--config {key}: tuning takes its {key} from the scale's `tuning` block."
            )
    asked = planner.selection.groups
    panels = [
        panel
        for panel in planner.panels
        if (panel.values.tune_on and panel.group in planner.groups)
        or (panel.takes_its_group and (asked is None or panel.group in asked))
    ]
    return [
        [Search(planner, grid, task, method) for method in family]
        for grid in planner.grids_of(panels)
        for task in grid.tasks
        for family in _families(planner, grid)
    ]


def sweeps_of(families: list[list[Search]], identities: Identities) -> list[Sweep]:
    """Where two panels would make one choice, the first makes it."""
    identities.prepare([x.config for y in itertools.chain(*families) for x in y.trials])
    found: dict[str, Sweep] = {}
    for family in families:
        new = [
            x for search in family if search.name not in found if (x := search.sweep(identities))
        ]
        # A row may fix an option of its memory that the others vary.
        for siblings in groupby(lambda sweep: repr(sweep.space), new).values():
            names = [sweep.name for sweep in siblings]
            found |= {sweep.name: replace(sweep, siblings=names) for sweep in siblings}
    return list(found.values())


def sweeps_to_run(planner: Planner, identities: Identities) -> list[Sweep]:
    """Return those that the choices lack, as today's code and settings make them."""
    families = searches(planner)
    size = sum(map(len, families)) * budget_of(planner).trials
    if size > MOST_RUNS:
        raise UserError(f"Tuning has {size:,} runs, past the limit of {MOST_RUNS:,}.")
    made = {(name, choice.digest) for name, choice in planner.layers.choices.cells.items()}
    return [x for x in sweeps_of(families, identities) if (x.name, x.digest) not in made]


def outdated_choices(
    params: Params, scale: str, names: Collection[str], identities: Identities
) -> list[str]:
    """Return those of a scale's own choices that were fitted to other code or settings."""
    stored = params.choices([scale])
    outdated = {name: x.digest for name, x in stored.items() if name in names and x.spread}

    def drop_current(planner: Planner) -> None:
        wanted = {tuple(name.split("/")[:2]) for name in outdated}
        for search in itertools.chain(*searches(planner)):
            with suppress(UserError):  # it can no longer be tuned
                sweep = (search.task, search.method) in wanted and search.sweep(identities)
                if sweep and outdated.get(sweep.name) == sweep.digest:
                    del outdated[sweep.name]

    if outdated:
        drop_current(Planner(params, {"scale": scale, "groups": params.groups_of(scale)}))
    # A task or a method may have been tuned only because the command line named it.
    for name in list(outdated):
        task, method = name.split("/")[:2]
        with suppress(UserError):
            drop_current(Planner(params, {"scale": scale, "envs": task, "methods": method}))
    return sorted(outdated)
