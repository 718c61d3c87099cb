"""The runs of the `tune` target: the same number for each method, task and tuned panel."""

import itertools
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from toolz import groupby

from rrm.config.choices import Choices
from rrm.config.errors import UserError
from rrm.config.params import EXPLORATION, MOST_RUNS, Budget, Params, Round
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted, flatten
from rrm.planning import sampling
from rrm.planning.grid import Grid, Planner
from rrm.planning.identity import Identities
from rrm.records.hashing import digest
from rrm.records.plan import TUNING, PlannedCondition, PlannedRun, digest_of

FIRST_SEED = 1_000_000  # past any seed that a group can have


@dataclass(frozen=True)
class Sweep:
    """The trials of one method on one task. A run's `point` holds its trial's values."""

    name: str  # task/method, and /panel if the choice is for that alone
    runs: list[PlannedRun]  # all that any trial would get if it lasted to the final round
    replaced: dict[str, Any]  # params.yaml's own values of what the trials vary
    rounds: list[Round]

    @property
    def trials(self) -> list[list[PlannedRun]]:
        """Each one's runs, in the order in which it gets them."""
        found = groupby(lambda run: repr(run.point), self.runs).values()
        return [sorted(runs, key=lambda run: run.config.seed) for runs in found]

    @property
    def digest(self) -> str:
        halving = [x.model_dump() for x in self.rounds]
        return digest([digest_of(self.runs), halving]) if halving[1:] else digest_of(self.runs)


def budget_of(planner: Planner) -> Budget:
    return planner.inherited("tuning")[0] or Budget()


def as_trial(config: RunConfig, budget: Budget) -> RunConfig:
    steps = budget.steps(config.task, config.agent["name"], config.steps)
    return config.model_copy(update={"seed": FIRST_SEED, "steps": steps})


def _entry(params: Params, config: RunConfig, parts: list[str]) -> str:
    names = (name for part in parts for name in (f"{config.task}/{part}", part))
    if (name := next((name for name in names if name in params.values.tuning), None)) is None:
        problem = f"has nothing to try for {config.method}. Add {parts[0]}."
        raise params.file.error("tuning", problem)
    return name


def trials_of(
    planner: Planner, config: RunConfig, budget: Budget, fixed: Container[str] = ()
) -> list[list[Setting]]:
    params, agent, bonus = planner.params, config.agent["name"], config.bonus["name"]
    family = planner.identities.family
    tuned = [[bonus, "bonus"]] * (family("bonus", bonus) != "none")
    tuned += [[agent, family("agent", agent)]] * (budget.joint or not tuned)
    pinned = {x.key for x in flatten(params, params.values.methods[config.method], "")}
    axes = {
        key: (values, params.file.where(f"tuning.{name}.{key}"))
        for name in reversed([_entry(params, config, parts) for parts in tuned])
        for key, values in params.values.tuning[name].items()
        if key not in pinned and key not in fixed
    }
    if not axes:
        return []
    sample = sampling.jointly if budget.joint else sampling.in_step
    points = sample([values for values, _ in axes.values()], budget.trials)
    return [
        [
            x
            for key, value in zip(axes, point, strict=True)
            for x in dotted(key, value, axes[key][1])
        ]
        for point in {repr(point): point for point in points}.values()
    ]


def _grids(planner: Planner, budget: Budget) -> list[Grid]:
    """Figure 4, and the panels that ask to be tuned."""
    for key in ("seeds", "rungs"):
        if getattr(planner.selection, key) is not None:
            raise UserError(
                f"--config {key}: tuning takes its {key} from the scale's `tuning` block."
            )
    grids = [grid for grid in planner.panels() if grid.tune_on]
    if EXPLORATION in (planner.selection.groups or [EXPLORATION]):
        whole, origin = planner.figure_4(grids), f"{planner.inherited('tuning')[1]}.rungs"
        rungs = planner.rungs(whole.tasks, budget.rungs, origin)
        grids = [replace(whole, tasks=[task], tune_on=rungs[task]) for task in whole.tasks] + grids
    conditions = sum(len(grid.tasks) * len(grid.methods) for grid in grids)
    if (size := conditions * budget.trials * budget.rounds[-1].seeds) > MOST_RUNS:
        raise UserError(f"Tuning has {size:,} runs, past the limit of {MOST_RUNS:,}.")
    return grids


def _conditions(
    planner: Planner, grid: Grid, task: str, method: str, budget: Budget
) -> list[PlannedCondition]:
    """A panel that sets nothing tunes the method on the task as such, as Figure 4 does."""
    base = planner.config(task, method, grid.tune_on[0], grid.layers, tuned=False)
    agent = planner.identities.family("agent", base.agent["name"])
    own = planner.layers.for_agent(agent, grid.layers)
    fixed = {x.key for x in itertools.chain(own, *itertools.chain(*grid.axes))}
    most, conditions = budget.rounds[-1].seeds, []
    for trial in trials_of(planner, base, budget, fixed):
        for turn, place in enumerate(grid.tune_on[:most]):
            config = planner.config(task, method, place + trial, grid.layers, tuned=False)
            config = as_trial(config, budget)
            seeds, point = (
                len(range(turn, most, len(grid.tune_on))),
                {x.key: x.value for x in trial},
            )
            conditions.append(
                PlannedCondition(TUNING, grid.panel if fixed else TUNING, config, seeds, point)
            )
    return conditions


def _name(of: PlannedCondition | PlannedRun) -> str:
    return "/".join([of.config.task, of.config.method, *[of.panel] * (of.panel != TUNING)])


def trial_conditions(planner: Planner, left_out: Container[str] = ()) -> list[PlannedCondition]:
    budget = budget_of(planner)
    found: dict[str, list[PlannedCondition]] = {}
    for grid in _grids(planner, budget):
        for task, method in itertools.product(grid.tasks, grid.methods):
            if task not in left_out and (
                conditions := _conditions(planner, grid, task, method, budget)
            ):
                found.setdefault(_name(conditions[0]), conditions)
    return [*itertools.chain(*found.values())]


def sweeps(planner: Planner) -> list[Sweep]:
    found = []
    for name, here in groupby(_name, planner.runs(trial_conditions(planner))).items():
        config = here[0].config
        written = planner.layers.merge(config.task, config.method, [], [], tuned=False)
        replaced = {key: x.value for key, x in written.items() if key in here[0].point}
        found.append(Sweep(name, here, replaced, budget_of(planner).rounds))
    return found


def outdated(params: Params, choices: Choices) -> set[str]:
    """The cells that were tuned on other code or settings than today's."""
    traced = {name: choice for name, choice in choices.cells.items() if choice.fingerprint}
    planners, identities, configs = [], Identities(params.root), []
    for name, choice in traced.items():
        condition = dict(
            zip(("envs", "methods"), name.split("/")[:2], strict=True), scale=choice.scale
        )
        # Named like this, any task joins Figure 4, whose sweep would hide a panel's of that name.
        for left_out in (None, EXPLORATION):
            with suppress(UserError):  # the scale, task or method is gone
                groups = [group for group in params.groups_of(choice.scale) if group != left_out]
                planner = Planner(params, condition | {"groups": groups}, identities)
                configs += [trial.config for trial in trial_conditions(planner)]
                planners.append(planner)
    identities.prepare(configs)
    current = set()
    for planner in planners:
        with suppress(UserError):  # its components no longer fit together
            current |= {(sweep.name, sweep.digest) for sweep in sweeps(planner)}
    return {name for name, choice in choices.cells.items() if (name, choice.digest) not in current}
