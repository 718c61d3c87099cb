"""Gives conditions their runs."""

from rrm.config.errors import OptionError, UserError
from rrm.config.params import Params
from rrm.identity.identities import Identities
from rrm.records.plan import PlannedCondition, PlannedRun


def planned_runs(
    params: Params, identities: Identities, conditions: list[PlannedCondition]
) -> list[PlannedRun]:
    """Identify each condition's seeds, which also shows whether its components fit together."""
    identities.prepare([condition.config for condition in conditions])
    runs = []
    for condition in conditions:
        config = condition.config
        try:
            runs += identities.runs(condition)
        except UserError as error:
            problem = error.problem if isinstance(error, OptionError) else str(error)
            at = f"methods.{config.method}"
            raise params.file.error(at, f"on {config.task}, {problem}") from None
    return runs
