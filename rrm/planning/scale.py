"""Plans a scale: the runs of its first stage, and its computations."""

from collections.abc import Mapping
from typing import Any

from rrm.config import registry
from rrm.config.errors import UserError
from rrm.config.params import Params
from rrm.identity.identities import Identities
from rrm.identity.libraries import code_digest
from rrm.planning import computations
from rrm.planning.grid import Planner
from rrm.planning.runs import planned_runs, reserve_of
from rrm.planning.tuning import outdated_choices
from rrm.records.plan import Plan


def make_plan(
    params: Params, options: Mapping[str, Any] | None = None, identities: Identities | None = None
) -> Plan:
    identities = identities or Identities(params.root)
    planner = Planner(params, options or {})
    conditions = planner.conditions()
    requests = list(computations.requests(planner, conditions))
    if not requests and not conditions:
        raise UserError("Nothing is selected. Name at least one group, env and method that meet.")
    choices = planner.layers.choices
    used = {choices.name_for(x.config.task, x.config.method, x.panel) for x in conditions}
    grids = {f"{grid.group}/{grid.panel}": grid for grid in planner.grids}
    seed_schedules = {k: grid.seed_schedule for k, grid in grids.items() if grid.seed_schedule[1:]}
    staged = [x for x in conditions if f"{x.group}/{x.panel}" in seed_schedules]
    return Plan(
        scale=planner.scale,
        runs=planned_runs(params, identities, conditions),
        computations=[request.identify(identities) for request in requests],
        seeds_per_job=planner.seeds_per_job,
        verdicts=planner.has_verdicts,
        choices=choices,
        questions={name: grid.question for name, grid in grids.items() if grid.question},
        seed_schedules=seed_schedules,
        reserve=reserve_of(identities, staged),
        extra_runs=planner.inherited("extra_runs")[0] or {},
        outdated_choices=outdated_choices(params, planner.scale, used, identities),
        code_digest=code_digest(),
        first_env=registry.normal_name(planner.inherited("first_env")[0] or "") or None,
    )
