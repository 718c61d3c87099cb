"""Plans each target of the workflow, from params.yaml and the command line."""

from collections.abc import Mapping
from typing import Any

from rrm.config.errors import UserError
from rrm.config.params import GROUPS, Params
from rrm.identity.identities import Identities
from rrm.planning import computations
from rrm.planning.grid import Planner, selection_of
from rrm.planning.runs import planned_runs
from rrm.planning.scale import make_plan
from rrm.planning.tuning import sweeps_to_run
from rrm.records import published
from rrm.records.plan import Plan, PlannedComputation
from rrm.records.rounds import Goal

Selection = Mapping[str, Any]


def _all(params: Params, selection: Selection, identities: Identities) -> Goal:
    if not selection_of(selection).compare:
        return Goal("all", identities.invocation, make_plan(params, selection, identities))
    from rrm.pipeline.comparison_plan import comparison_plan  # late: it imports the statistics

    return Goal("all", identities.invocation, comparison_plan(params, selection, identities))


def _tune(params: Params, selection: Selection, identities: Identities) -> Goal:
    planner = Planner(params, selection)
    plan = Plan(planner.scale, [], [], planner.seeds_per_job, choices=planner.layers.choices)
    return Goal("tune", identities.invocation, plan, sweeps=sweeps_to_run(planner, identities))


def _published_groups(planner: Planner) -> list[str]:
    """A group of the study's own that doesn't run by default joins once it has been named."""
    params, scale, named = planner.params, planner.scale, set(planner.groups)
    if (params.root / published.INDEX).exists():
        before = published.read_index(params.root)
        if before.scale != scale:
            raise UserError(
                f"{published.PUBLISHED} holds the {before.scale} scale, not {scale}. "
                f"Add `--config scale={before.scale}`, or move that folder away."
            )
        named |= {run.group for run in before.runs} | {x.label for x in before.computations}
    wanted = named.difference(GROUPS).union(Planner(params, {"scale": scale}).groups)
    return [group for group in params.groups_of(scale) if group in wanted]


def _publish(params: Params, selection: Selection, identities: Identities) -> Goal:
    """What is published is always one whole scale. A selection only says what to train now."""
    planner = Planner(params, selection)
    everything = {"scale": planner.scale, "groups": _published_groups(planner)}
    whole = make_plan(params, everything | {"seeds_per_job": planner.seeds_per_job}, identities)
    conditions = planner.conditions()
    if planner.selection.rungs:  # not every agent has each
        has = {(x.config.task, x.config.method, x.config.rung) for x in whole.runs}
        kept = [x for x in conditions if (x.config.task, x.config.method, x.config.rung) in has]
        conditions = kept or conditions
    asked = Plan(planner.scale, planned_runs(params, identities, conditions), [])
    in_scale = set(map(published.condition_folder, whole.conditions))
    for runs in asked.conditions:
        if published.condition_folder(runs) not in in_scale:
            raise UserError(
                f"--config: {runs[0].condition} with these seeds is no part of the "
                f"{whole.scale} scale. To publish it, change the scale in params.yaml."
            )
    requests = computations.requests(planner, conditions)
    selected = [runs[0].condition for runs in asked.conditions]
    selected += [PlannedComputation(x.name, {}, x.subject, "").label for x in requests]
    return Goal("publish", identities.invocation, whole, selected=selected)


def goal_of(target: str, params: Params, selection: Selection, identities: Identities) -> Goal:
    asked = selection_of(selection)
    compares = asked.compare and target == "all"
    if not compares and (asked.compare or asked.retrain or asked.baselines or asked.most_seeds):
        keys = "compare, retrain, baselines and most_seeds"
        raise UserError(f"--config {keys} are for `rrm compare`. Use that.")
    return {"all": _all, "tune": _tune, "publish": _publish}[target](params, selection, identities)
