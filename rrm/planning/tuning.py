"""Plans the runs of the `tune` target: the same number for each method, task and tuned panel."""

import itertools
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from dataclasses import replace

from toolz import groupby

from rrm.config import components
from rrm.config.choices import load_choices
from rrm.config.errors import UserError
from rrm.config.params import MOST_RUNS, Budget, Params
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted
from rrm.identity.identities import Identities
from rrm.planning import sampling
from rrm.planning.grid import Grid, Planner
from rrm.planning.runs import planned_runs
from rrm.records.plan import FIRST_SEED, TUNING, PlannedCondition, PlannedRun, Sweep


def budget_of(planner: Planner) -> Budget:
    return planner.inherited("tuning")[0] or Budget()


def as_trial(config: RunConfig, budget: Budget) -> RunConfig:
    steps = budget.steps(config.task, config.agent["name"], config.steps)
    return config.model_copy(update={"seed": FIRST_SEED, "steps": steps})


def _entry(params: Params, config: RunConfig, parts: list[str]) -> str:
    """Return the first of these entries that `tuning` has. A task's own goes first."""
    for part in parts:
        for name in (f"{config.task}/{part}", part):
            if name in params.values.tuning:
                return name
    raise params.file.error("tuning", f"has nothing to try for {config.method}. Add {parts[0]}.")


def _entries(params: Params, config: RunConfig, joint: bool) -> list[str]:
    """Return the entries of `tuning` that a method samples: its agent's, and its bonus's."""
    agent, bonus = config.agent["name"], config.bonus["name"]
    has_bonus = components.family("bonus", bonus) != "none"
    entries = [_entry(params, config, [bonus, "bonus"])] if has_bonus else []
    if joint or not has_bonus:
        entries.insert(0, _entry(params, config, [agent, components.family("agent", agent)]))
    return entries


def trials_of(
    planner: Planner, config: RunConfig, budget: Budget, fixed: Container[str] = ()
) -> list[list[Setting]]:
    params = planner.params
    pinned = {setting.key for setting in planner.layers.row(config.method)}
    axes = {
        key: (values, params.file.where(f"tuning.{name}.{key}"))
        for name in _entries(params, config, budget.joint)
        for key, values in params.values.tuning[name].items()
        if key not in pinned and key not in fixed
    }
    if not axes:
        return []
    sample = sampling.jointly if budget.joint else sampling.in_step
    points = sample([values for values, _ in axes.values()], budget.trials)
    trials = []
    for point in {repr(point): point for point in points}.values():
        values = zip(axes, point, strict=True)
        trials.append([x for key, value in values for x in dotted(key, value, axes[key][1])])
    return trials


def tuned_grids(planner: Planner) -> list[Grid]:
    """Return a grid for each task of each panel that is tuned.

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
    origin = f"{planner.inherited('tuning')[1]}.rungs"
    grids = []
    for grid in planner.grids_of(panels):
        for task in grid.tasks:
            turns = grid.tune_on or planner.rungs([task], budget_of(planner).rungs, origin)[task]
            grids.append(replace(grid, tasks=[task], tune_on=turns))
    return grids


def trial_conditions(planner: Planner, grid: Grid, method: str) -> Iterator[PlannedCondition]:
    """A panel that sets nothing tunes the method on the task as such, for every panel to use."""
    (task,), budget = grid.tasks, budget_of(planner)
    base = planner.config(task, method, grid.tune_on[0], grid.layers, tuned=False)
    own = planner.layers.for_agent(components.family("agent", base.agent["name"]), grid.layers)
    fixed = {x.key for x in itertools.chain(own, *itertools.chain(*grid.axes))}
    panel = grid.panel if fixed else TUNING
    most = budget.rounds[-1].seeds
    for trial in trials_of(planner, base, budget, fixed):
        point = {setting.key: setting.value for setting in trial}
        for turn, place in enumerate(grid.tune_on[:most]):
            config = planner.config(task, method, place + trial, grid.layers, tuned=False)
            seeds = len(range(turn, most, len(grid.tune_on)))
            yield PlannedCondition(TUNING, panel, as_trial(config, budget), seeds, point)


def _sweep_name(of: PlannedCondition | PlannedRun) -> str:
    name = f"{of.config.task}/{of.config.method}"
    return name if of.panel == TUNING else f"{name}/{of.panel}"


def _sweeps(planner: Planner, identities: Identities, pairs: list[tuple[Grid, str]]) -> list[Sweep]:
    by_name: dict[str, list[PlannedCondition]] = {}
    for grid, method in pairs:
        conditions = list(trial_conditions(planner, grid, method))
        if conditions:
            by_name.setdefault(_sweep_name(conditions[0]), conditions)
    runs = planned_runs(planner.params, identities, list(itertools.chain(*by_name.values())))
    found = []
    for name, own in groupby(_sweep_name, runs).items():
        config = own[0].config
        written = planner.layers.merge(config.task, config.method, [], [], tuned=False)
        replaced = {key: x.value for key, x in written.items() if key in own[0].point}
        found.append(Sweep(name, own, replaced, budget_of(planner).rounds))
    return found


def sweeps(planner: Planner, identities: Identities) -> list[Sweep]:
    pairs = [(grid, method) for grid in tuned_grids(planner) for method in grid.methods]
    budget = budget_of(planner)
    size = len(pairs) * budget.trials * budget.rounds[-1].seeds
    if size > MOST_RUNS:
        raise UserError(f"Tuning has {size:,} runs, past the limit of {MOST_RUNS:,}.")
    return _sweeps(planner, identities, pairs)


def outdated_choices(
    params: Params, scale: str, names: Collection[str], identities: Identities
) -> list[str]:
    """Return those of a scale's own choices that were tuned on other code or settings."""
    choices = {k: x for k, x in load_choices(params.root, [scale]).cells.items() if k in names}
    outdated = dict(choices)
    whole = {"scale": scale, "groups": params.groups_of(scale)}

    def drop_current(planner: Planner) -> None:
        wanted = {tuple(name.split("/")[:2]) for name in outdated}
        pairs = [(grid, method) for grid in tuned_grids(planner) for method in grid.methods]
        for grid, method in (x for x in pairs if (x[0].tasks[0], x[1]) in wanted):
            with suppress(UserError):  # it can no longer be tuned
                for sweep in _sweeps(planner, identities, [(grid, method)]):
                    if sweep.name in outdated and outdated[sweep.name].digest == sweep.digest:
                        del outdated[sweep.name]

    if outdated:
        drop_current(Planner(params, whole))
    # A task or a method may have been tuned only because the command line named it.
    for name in list(outdated):
        task, method = name.split("/")[:2]
        drop_current(Planner(params, {"scale": scale, "envs": task, "methods": method}))
    return sorted(outdated)
