"""Says what a comparison will train, and what that will cost."""

import itertools
from collections.abc import Iterator
from typing import Any

from toolz import groupby

from rrm.config.errors import UserError
from rrm.config.params import Params
from rrm.config.run import RunConfig
from rrm.pipeline import cost
from rrm.planning.grid import Planner
from rrm.planning.tuning import Search, searches
from rrm.records.plan import Plan, PlannedRun, RunDirectories
from rrm.records.run import MANIFEST


def _counted(amount: float, unit: str) -> str:
    return f"{amount:,.0f} {unit}s" if round(amount) > 1 else f"1 {unit}"


def _price(configs: list[RunConfig], cores: int, stages: int = 1) -> str:
    """A slow bonus takes longer than this."""
    training = sum(config.steps * cost.pace(config) for config in configs)
    cores = min(cores, len(configs))
    jobs = stages * max(len({(x.place, x.method) for x in configs}), cores)
    minutes = (training + cost.START_UP_SECONDS * jobs) / 60
    steps = sum(config.steps for config in configs)
    wait = f"{max(minutes / cores, 1):,.0f} min on {_counted(cores, 'core')}"
    work = f"{steps:,} steps, about {_counted(minutes, 'core-minute')}"
    return f"{_counted(len(configs), 'run')}, {work} ({wait})"


def tuning_selections(plan: Plan) -> Iterator[dict[str, Any]]:
    for task, runs in groupby(lambda run: run.config.task, plan.runs).items():
        methods = ",".join(dict.fromkeys(run.config.method for run in runs))
        yield {"scale": plan.scale, "envs": task, "methods": methods}


def _untuned(params: Params, plan: Plan, tune: bool) -> Iterator[Search]:
    """Without `tune`, a method that can't be tuned is no error."""
    for selection in tuning_selections(plan):
        try:
            found = [x for x in itertools.chain(*searches(Planner(params, selection))) if x.trials]
        except UserError:
            if tune:
                raise
            continue
        for search in found:
            choice = plan.choices.cells.get(search.name)
            is_current = choice and choice.spread and choice.scale == plan.scale
            if not is_current or search.name in plan.outdated_choices:
                yield search


def _opponents(plan: Plan) -> Iterator[str]:
    assert plan.comparison is not None
    method, named = plan.comparison.method, plan.comparison.against
    against = ", ".join(named) if named else "the plain agent and the best baseline"
    for task, runs in groupby(lambda run: run.config.task, plan.runs).items():
        rungs = ", ".join(dict.fromkeys(str(run.config.rung) for run in runs))
        source = "as published" if task in plan.comparison.published else "trained here"
        yield f"{method} on {task} (rungs {rungs}), against {against}, {source}."


def announcement(params: Params, plan: Plan, cores: int, tune: bool) -> Iterator[str]:
    assert plan.comparison is not None
    yield from _opponents(plan)
    yield from plan.comparison.notes
    if plan.outdated_choices:
        yield f"Tuned on older code or other settings: {', '.join(plan.outdated_choices)}."
    untuned = list(_untuned(params, plan, tune))
    if untuned:
        price = _price([trial.config for search in untuned for trial in search.trials], cores)
        names = ", ".join(dict.fromkeys(search.method for search in untuned))
        offer = f"Not tuned: {names}. --tune first spends the scale's tuning budget"
        yield f"{'Tuning first' if tune else offer}: {price}."

    def left(runs: list[PlannedRun]) -> list[RunConfig]:
        distinct = {run.hash: run for run in runs}.values()
        missing = (x for x in distinct if not (params.root / x.directory / MANIFEST).exists())
        return [run.config for run in (distinct if tune and untuned else missing)]

    first = left(plan.runs)
    yield f"To train: {_price(first, cores)}." if first else "Its first seeds are already trained."
    for schedule in plan.seed_schedules.values():
        directories = RunDirectories(params.root)
        most = left(
            [y for x in plan.conditions for y in plan.with_seeds(x, schedule[-1], directories)]
        )
        if len(most) > len(first):
            price = _price(most, cores, len(schedule))
            yield f"While a verdict is open it adds seeds, up to {schedule[-1]}. At most: {price}."
