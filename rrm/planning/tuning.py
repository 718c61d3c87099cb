"""The runs of the `tune` target: for each method and task of Figure 4, the same number."""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rrm.config.choices import Choices
from rrm.config.errors import UserError
from rrm.config.params import MOST_RUNS, Budget, Params, Round
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted, flatten
from rrm.planning import sampling
from rrm.planning.grid import Planner
from rrm.planning.grouping import grouped
from rrm.planning.hashing import digest
from rrm.planning.identity import Identities, describe
from rrm.planning.plan import TUNING, Cell, PlannedRun, digest_of

FIRST_SEED = 1_000_000  # past any seed that a group can have


@dataclass(frozen=True)
class Sweep:
    """The trials of one method on one task. A run's `point` holds its trial's values."""

    name: str  # task/method
    runs: list[PlannedRun]  # all that any trial would get if it lasted to the final round
    replaced: dict[str, Any]  # params.yaml's own values of what the trials vary
    rounds: list[Round]

    @property
    def trials(self) -> list[list[PlannedRun]]:
        """Each one's runs, in the order in which it gets them."""
        found = grouped(self.runs, lambda run: repr(run.point)).values()
        return [sorted(runs, key=lambda run: run.config.seed) for runs in found]

    @property
    def digest(self) -> str:
        halving = [x.model_dump() for x in self.rounds]
        return digest([digest_of(self.runs), halving]) if halving[1:] else digest_of(self.runs)


def budget_of(planner: Planner) -> Budget:
    return planner.inherited("tuning")[0] or Budget()


def _entry(params: Params, config: RunConfig, parts: list[str]) -> str:
    names = (name for part in parts for name in (f"{config.task}/{part}", part))
    if (name := next((name for name in names if name in params.values.tuning), None)) is None:
        problem = f"has nothing to try for {config.method}. Add {parts[0]}."
        raise params.file.error("tuning", problem)
    return name


def trials_of(planner: Planner, config: RunConfig, budget: Budget) -> list[list[Setting]]:
    params, agent, bonus = planner.params, config.agent["name"], config.bonus["name"]
    family = planner.identities.probe.ask(describe("agent", agent))["family"]
    tuned = [[bonus, "bonus"]] * (bonus != "none")
    tuned += [[agent, family]] * (budget.joint or not tuned)
    pinned = {x.key for x in flatten(params, params.values.methods[config.method], "")}
    axes = {
        key: (values, params.file.where(f"tuning.{name}.{key}"))
        for name in reversed([_entry(params, config, parts) for parts in tuned])
        for key, values in params.values.tuning[name].items()
        if key not in pinned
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


def trial_cells(planner: Planner) -> list[Cell]:
    budget, grid, cells = budget_of(planner), planner.figure_4([]), []
    for key in ("seeds", "rungs"):
        if getattr(planner.selection, key) is not None:
            raise UserError(
                f"--config {key}: tuning takes its {key} from the scale's `tuning` block."
            )
    most = budget.rounds[-1].seeds
    if (size := len(grid.tasks) * len(grid.methods) * budget.trials * most) > MOST_RUNS:
        raise UserError(f"Tuning has {size:,} runs, past the limit of {MOST_RUNS:,}.")
    rungs = planner.rungs(grid.tasks, budget.rungs, f"{planner.inherited('tuning')[1]}.rungs")
    for task, method in itertools.product(grid.tasks, grid.methods):
        base = planner.config(task, method, tuned=False)
        shortened = {"seed": FIRST_SEED, "steps": math.ceil(base.steps * budget.length)}
        for trial in trials_of(planner, base, budget):
            for turn, rung in enumerate(rungs[task][:most]):
                config = planner.config(task, method, rung + trial, tuned=False)
                seeds, point = (
                    len(range(turn, most, len(rungs[task]))),
                    {x.key: x.value for x in trial},
                )
                cells.append(
                    Cell(TUNING, TUNING, config.model_copy(update=shortened), seeds, point)
                )
    return cells


def sweeps(planner: Planner) -> list[Sweep]:
    found, runs = [], planner.runs(trial_cells(planner))
    for cell, here in grouped(runs, lambda run: (run.config.task, run.config.method)).items():
        written = planner.layers.merge(*cell, [], [], tuned=False)
        replaced = {key: x.value for key, x in written.items() if key in here[0].point}
        found.append(Sweep("/".join(cell), here, replaced, budget_of(planner).rounds))
    return found


def outdated(params: Params, choices: Choices) -> set[str]:
    """The cells that were tuned on other code or settings than today's."""
    traced = {name: choice for name, choice in choices.cells.items() if choice.fingerprint}
    planners, identities, configs = [], Identities(params.root), []
    for name, choice in traced.items():
        cell = dict(zip(("envs", "methods"), name.rsplit("/", 1), strict=True), scale=choice.scale)
        with suppress(UserError):  # the scale, task or method is gone
            planner = Planner(params, cell, identities)
            configs += [trial.config for trial in trial_cells(planner)]
            planners.append(planner)
    identities.prepare(configs)
    current = set()
    for planner in planners:
        with suppress(UserError):  # its components no longer fit together
            current |= {(sweep.name, sweep.digest) for sweep in sweeps(planner)}
    return {name for name, choice in choices.cells.items() if (name, choice.digest) not in current}
