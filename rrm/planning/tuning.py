"""The runs of the `tune` target: for each cell of Figure 4, the same number of trials."""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rrm.config.choices import Choices
from rrm.config.errors import UserError
from rrm.config.params import MOST_RUNS, Budget, Params, Range
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted, flatten
from rrm.planning.grid import Planner
from rrm.planning.grouping import grouped
from rrm.planning.identity import Identities, describe
from rrm.planning.plan import TUNING, Cell, PlannedRun, digest_of

FIRST_SEED = 1_000_000  # past any seed that a group can have


@dataclass(frozen=True)
class Sweep:
    """The trials of one method on one task. A run's `point` holds its trial's values."""

    name: str  # task/method
    runs: list[PlannedRun]
    replaced: dict[str, Any]  # params.yaml's own values of what the trials vary

    @property
    def digest(self) -> str:
        return digest_of(self.runs)


def spread(values: Range | list[object], trials: int) -> list[object]:
    """A value for each trial: a list in turn, or a range in even steps, of its log if it can."""
    if isinstance(values, list):
        return [values[trial % len(values)] for trial in range(trials)]
    low, high = values.low, values.high
    shares = (trial / (trials - 1) for trial in range(trials))
    exact = (low * (high / low) ** s if low > 0 else low + (high - low) * s for s in shares)
    return [float(f"{value:.2g}") for value in exact]


def _trials(planner: Planner, config: RunConfig, count: int) -> list[list[Setting]]:
    params, agent, bonus = planner.params, config.agent["name"], config.bonus["name"]
    family = planner.identities.probe.ask(describe("agent", agent))["family"]
    parts = [agent, family] if bonus == "none" else [bonus, "bonus"]
    names = (name for part in parts for name in (f"{config.task}/{part}", part))
    if (name := next((name for name in names if name in params.values.tuning), None)) is None:
        raise params.file.error(
            "tuning", f"has nothing to try for {config.method}. Add {parts[0]}."
        )
    pinned = {x.key for x in flatten(params, params.values.methods[config.method], "")}
    columns = [
        [dotted(key, x, params.file.where(f"tuning.{name}.{key}")) for x in spread(values, count)]
        for key, values in params.values.tuning[name].items()
        if key not in pinned
    ]
    trials = ([*itertools.chain(*trial)] for trial in zip(*columns, strict=True))
    return list({repr([x.value for x in trial]): trial for trial in trials}.values())


def trial_cells(planner: Planner) -> list[Cell]:
    budget, grid, cells = planner.inherited("tuning")[0] or Budget(), planner.figure_4([]), []
    if planner.selection.seeds is not None:
        raise UserError("--config seeds: tuning takes its seeds from the scale's `tuning` block.")
    if (size := len(grid.tasks) * len(grid.methods) * budget.trials * budget.seeds) > MOST_RUNS:
        raise UserError(f"Tuning has {size:,} runs, past the limit of {MOST_RUNS:,}.")
    for task, method in itertools.product(grid.tasks, grid.methods):
        base = planner.config(task, method, tuned=False)
        shortened = {"seed": FIRST_SEED, "steps": math.ceil(base.steps * budget.length)}
        for trial in _trials(planner, base, budget.trials):
            config = planner.config(task, method, trial, tuned=False).model_copy(update=shortened)
            cells.append(
                Cell(TUNING, TUNING, config, budget.seeds, {x.key: x.value for x in trial})
            )
    return cells


def sweeps(planner: Planner) -> list[Sweep]:
    found, runs = [], planner.runs(trial_cells(planner))
    for cell, here in grouped(runs, lambda run: (run.config.task, run.config.method)).items():
        written = planner.layers.merge(*cell, [], [], tuned=False)
        replaced = {key: x.value for key, x in written.items() if key in here[0].point}
        found.append(Sweep("/".join(cell), here, replaced))
    return found


def outdated(params: Params, choices: Choices) -> set[str]:
    """The cells that were tuned on other code or settings than today's."""
    traced = {name: choice for name, choice in choices.cells.items() if choice.fingerprint}
    trials, identities = {}, Identities(params.root)
    for name, choice in traced.items():
        cell = dict(zip(("envs", "methods"), name.rsplit("/", 1), strict=True), scale=choice.scale)
        with suppress(UserError):  # the scale, task or method is gone
            trials[name] = trial_cells(Planner(params, cell, identities))
    identities.prepare(cell.config for cells in trials.values() for cell in cells)
    current = set()
    for name, cells in trials.items():
        with suppress(UserError):  # its components no longer fit together
            current.add((name, digest_of([x for cell in cells for x in identities.runs(cell)])))
    return {name for name, choice in choices.cells.items() if (name, choice.digest) not in current}
