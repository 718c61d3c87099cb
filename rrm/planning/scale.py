"""The plan of a scale: its cells with their identities, and its computations."""

from collections.abc import Mapping
from typing import Any

from rrm.config.errors import UserError
from rrm.config.params import Params
from rrm.planning import computations
from rrm.planning.grid import Planner
from rrm.records.plan import Plan


def make_plan(params: Params, options: Mapping[str, Any] | None = None) -> Plan:
    planner = Planner(params, options or {})
    conditions = planner.conditions()
    if not (requests := list(computations.requests(planner, conditions))) and not conditions:
        raise UserError("Nothing is selected. Name at least one group, env and method that meet.")
    return Plan(
        planner.scale,
        planner.runs(conditions),
        [request.identify(planner.identities) for request in requests],
        planner.seeds_per_job,
        planner.inherited("verdicts")[0] is not False,
        planner.layers.choices,
        {f"{grid.group}/{grid.panel}": grid.question for grid in planner.grids if grid.question},
        {f"{grid.group}/{grid.panel}": grid.looks for grid in planner.grids if grid.looks[1:]},
        planner.inherited("extra_runs")[0] or {},
    )
