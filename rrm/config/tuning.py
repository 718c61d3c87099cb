"""The runs of the `tune` target: for each cell of Figure 4, the same number of trials."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from rrm.config.choices import Choices
from rrm.config.errors import UserError
from rrm.config.grid import Planner, Selection
from rrm.config.identity import Hasher
from rrm.config.params import MOST_RUNS, Budget, Params, Range
from rrm.config.plan import TUNING, Plan, PlannedRun, digest_of
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, dotted, flatten

FIRST_SEED = 1_000_000  # past any seed that a study can have


@dataclass(frozen=True)
class Sweep:
    """The trials of one method on one task. A run's `point` holds its trial's values."""

    runs: list[PlannedRun]
    replaced: dict[str, object]  # params.yaml's own values of what the trials vary

    @property
    def config(self) -> RunConfig:
        return self.runs[0].config

    @property
    def digest(self) -> str:
        return digest_of(self.runs)

    @property
    def name(self) -> str:
        return f"{self.config.task}/{self.config.method}"


def spread(values: Range | list[object], trials: int) -> list[object]:
    """A value for each trial: a list in turn, or a range in even steps, of its log if it can."""
    if isinstance(values, list):
        return [values[trial % len(values)] for trial in range(trials)]
    low, high = values.low, values.high
    shares = (trial / (trials - 1) for trial in range(trials))
    exact = (low * (high / low) ** s if low > 0 else low + (high - low) * s for s in shares)
    return [float(f"{value:.2g}") for value in exact]


def _trials(params: Params, config: RunConfig, count: int) -> Iterator[list[Setting]]:
    plain = config.bonus["name"] == "none"
    part = config.agent["name"] if plain else config.bonus["name"]
    names = [f"{config.task}/{part}", part, *([] if plain else ["bonus"])]
    name = next((name for name in names if name in params.values.tuning), None)
    if name is None:
        raise params.file.error(("tuning",), f"has nothing to try for {config.method}. Add {part}.")
    pinned = {s.key for s in flatten(params, params.values.methods[config.method], ())}
    columns = [
        [dotted(key, x, params.file.where(("tuning", name, key))) for x in spread(values, count)]
        for key, values in params.values.tuning[name].items()
        if key not in pinned
    ]
    distinct = {repr([s.value for s in trial]): list(trial) for trial in zip(*columns, strict=True)}
    return iter(distinct.values())


def sweeps(planner: Planner, hasher: Hasher | None = None) -> list[Sweep]:
    params, resolver = planner.params, planner.resolver
    budget = planner.inherited("tuning")[0] or Budget()
    if planner.selection.seeds is not None:
        raise UserError("--config seeds: tuning takes its seeds from the scale's `tuning` block.")
    grid, hasher, found = planner.exploration([]), hasher or Hasher(params.root), []
    if (size := len(grid.tasks) * len(grid.methods) * budget.trials * budget.seeds) > MOST_RUNS:
        raise UserError(f"Tuning has {size:,} runs, past the limit of {MOST_RUNS:,}.")
    for task, method in grid.pairs:
        base, runs = resolver.resolve(task, method, tuned=False), []
        steps = math.ceil(base.steps * budget.length)
        for trial in _trials(params, base, budget.trials):
            config = resolver.resolve(task, method, trial, tuned=False)
            point = {setting.key: setting.value for setting in trial}
            for seed in range(FIRST_SEED, FIRST_SEED + budget.seeds):
                seeded = config.model_copy(update={"seed": seed, "steps": steps})
                runs.append(PlannedRun(TUNING, TUNING, seeded, hasher(seeded), point))
        if runs:
            written = resolver.written(task, method)
            found.append(Sweep(runs, {k: x for k, x in written.items() if k in runs[0].point}))
    return found


def unfinished(planner: Planner) -> list[Sweep]:
    """The sweeps that the choices file doesn't have, as today's code and settings make them."""
    done = {choice.digest for choice in planner.resolver.choices.cells.values()}
    return [sweep for sweep in sweeps(planner) if sweep.digest not in done]


def tuning_plan(planner: Planner, found: list[Sweep]) -> Plan:
    runs = [run for sweep in found for run in sweep.runs]
    return Plan(planner.scale, runs, [], planner.seeds_per_job)


def outdated(params: Params, choices: Choices) -> set[str]:
    """The cells that were tuned on other code or settings than today's."""
    current: set[str] = set()
    hasher = Hasher(params.root)
    # Only these cells: each trial of a user's component takes a process to check.
    for name, choice in choices.cells.items():
        task, method = name.rsplit("/", 1)
        cell = Selection(scale=choice.scale, envs=[task], methods=[method])
        with suppress(UserError):  # the scale, task or method is gone
            current |= {sweep.digest for sweep in sweeps(Planner(params, cell), hasher)}
    return {name for name, choice in choices.cells.items() if choice.digest not in current}
