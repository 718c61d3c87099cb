"""Gives conditions their runs."""

from dataclasses import replace

from rrm.config.errors import OptionError, UserError
from rrm.config.params import Params
from rrm.identity.identities import Identities
from rrm.records.plan import PlannedCondition, PlannedRun


def _refuse_rungs_that_are_alike(params: Params, runs: list[PlannedRun]) -> None:
    """A seed's score is its mean over the rungs, in which one run would then count twice."""
    rungs: dict[tuple[str, ...], int] = {}
    for run in runs:
        config = run.config
        point = repr({key: value for key, value in run.point.items() if key != "rung"})
        place = (run.group, run.panel, config.task, config.method, point, run.hash)
        other = rungs.setdefault(place, config.rung)
        if other != config.rung:
            raise params.file.error(
                f"envs.{config.task}.ladder",
                f"rungs {other} and {config.rung} behave alike under {config.method}, so the same "
                "runs would count twice. Give each rung an option that the task uses.",
            )


def planned_runs(
    params: Params, identities: Identities, conditions: list[PlannedCondition]
) -> list[PlannedRun]:
    """Identify each condition's seeds, which also shows whether its components fit together."""
    identities.prepare([config for condition in conditions for config in condition.spread])
    runs = []
    for condition in conditions:
        config = condition.config
        try:
            runs += identities.runs(condition)
        except UserError as error:
            problem = error.problem if isinstance(error, OptionError) else str(error)
            at = f"methods.{config.method}"
            raise params.file.error(at, f"on {config.task}, {problem}") from None
    _refuse_rungs_that_are_alike(params, runs)
    return runs


def reserve_of(identities: Identities, conditions: list[PlannedCondition]) -> list[PlannedRun]:
    """Return the seeds past each condition's first stage whose settings no earlier seed has."""
    return [
        run
        for x in conditions
        if x.seeds < len(x.spread)
        for run in identities.runs(replace(x, seeds=len(x.spread)))[x.seeds :]
    ]
