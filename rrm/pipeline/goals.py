"""What each target of the workflow has yet to make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from rrm.config.errors import UserError
from rrm.config.params import GROUPS, Params
from rrm.planning.grid import Planner
from rrm.planning.scale import make_plan
from rrm.planning.tuning import Sweep, sweeps
from rrm.records import files, published
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import Plan, PlannedRun
from rrm.records.run import MANIFEST
from rrm.records.work import STATE

TUNED = STATE / "tuned"
SAVED = STATE / "goal.json"  # of the latest invocation. Jobs read it, and so never plan.


@dataclass(frozen=True)
class Goal:
    target: str
    selection: dict[str, Any]
    plan: Plan  # the runs and computations that it needs
    products: dict[str, list[str]] = field(default_factory=dict)  # by file, the records it is from
    sweeps: list[Sweep] = field(default_factory=list)

    def save(self, root: Path) -> None:
        files.write_bytes(root / SAVED, TypeAdapter(Goal).dump_json(self))

    @staticmethod
    def load(root: Path) -> "Goal":
        return TypeAdapter(Goal).validate_json((root / SAVED).read_bytes())


def manifests(runs: list[PlannedRun]) -> list[str]:
    return [str(run.directory / MANIFEST) for run in runs]


def _tune(params: Params, selection: dict[str, Any]) -> Goal:
    """The sweeps that the choices file doesn't have, as today's code and settings make them."""
    planner = Planner(params, selection)
    done = {(name, choice.digest) for name, choice in planner.layers.choices.cells.items()}
    new = [sweep for sweep in sweeps(planner) if (sweep.name, sweep.digest) not in done]
    runs, products = [], {}
    for sweep in new:
        from rrm.pipeline.choose import granted  # late: other targets' jobs need no statistics

        trials, last_round = granted(params.root, sweep)
        runs += (own := [run for trial in trials for run in trial])
        if last_round:
            products[str(TUNED / sweep.digest)] = manifests(own)
    return Goal(
        "tune", selection, Plan(planner.scale, runs, [], planner.seeds_per_job), products, new
    )


def _with_seeds_added(root: Path, plan: Plan, publishing: bool = False) -> Plan:
    if not (plan.seed_schedules and plan.verdicts):
        return plan
    from rrm.pipeline.sequential import grown  # late, for the same reason

    return grown(root, plan, publishing)


def whole_scale(params: Params, selection: Mapping[str, Any]) -> Plan:
    """What is published is always one whole scale. A selection only says what to train now.

    A group of the study's own that doesn't run by default joins once it has been named.
    """
    planner = Planner(params, selection)
    scale, named = planner.scale, set(planner.groups)
    if (params.root / published.INDEX).exists():
        held = published.read_index(params.root)
        if held.scale != scale:
            raise UserError(
                f"{published.PUBLISHED} holds the {held.scale} scale, not {scale}. "
                f"Add `--config scale={held.scale}`, or move that folder away."
            )
        named |= {run.group for run in held.runs} | {item.label for item in held.computations}
    wanted = named.difference(GROUPS).union(Planner(params, {"scale": scale}).groups)
    groups = [group for group in dict.fromkeys(params.groups_of(scale)) if group in wanted]
    plan = make_plan(params, {"scale": scale, "groups": groups})
    return _with_seeds_added(params.root, plan, publishing=True)


def _publish(params: Params, selection: dict[str, Any]) -> Goal:
    whole, asked = whole_scale(params, selection), make_plan(params, selection)
    if Planner(params, selection).selection.seeds is None:  # then the whole scale's verdicts say
        seeds = {runs[0].condition: runs for runs in whole.conditions}
        asked = replace(
            asked, runs=[x for runs in asked.conditions for x in seeds.get(runs[0].condition, runs)]
        )
    conditions = {published.condition_folder(runs): runs for runs in asked.conditions}
    if strays := conditions.keys() - set(map(published.condition_folder, whole.conditions)):
        raise UserError(
            f"--config: {conditions[min(strays)][0].condition} with these seeds is no part of the "
            f"{whole.scale} scale. To publish it, change the scale in params.yaml."
        )
    held, products = published.holders(params.root), {}
    for folder, runs in conditions.items():
        new = [run for run in runs if run.hash not in held]
        products[str(folder / published.CONDITION_MANIFEST)] = manifests(new)
    in_scale = set(map(published.computation_folder, whole.computations))
    for item in (x for x in asked.computations if published.computation_folder(x) in in_scale):
        sources = [] if item.hash in held else [str(item.directory / COMPUTATION_MANIFEST)]
        products[str(published.computation_folder(item) / COMPUTATION_MANIFEST)] = sources
    products = {file: x for file, x in products.items() if not (params.root / file).exists()}
    needed = {str(Path(source).parent) for sources in products.values() for source in sources}
    computations = [item for item in asked.computations if str(item.directory) in needed]
    needed |= {item.subject["run"] for item in computations if "run" in item.subject}
    runs = [run for run in asked.runs if str(run.directory) in needed]
    return Goal(
        "publish", selection, replace(asked, runs=runs, computations=computations), products
    )


def goal_of(target: str, params: Params, selection: dict[str, Any]) -> Goal:
    asked = Planner.selection_of(selection)
    if asked.compare and target == "all":
        from rrm.pipeline.comparison import challenge_plan  # late, for the same reason

        return Goal(target, selection, challenge_plan(params, selection))
    if asked.compare or asked.retrain or asked.baselines:
        raise UserError("--config compare, retrain and baselines are for `rrm compare`. Use that.")
    if target == "all":
        return Goal(target, selection, _with_seeds_added(params.root, make_plan(params, selection)))
    return {"tune": _tune, "publish": _publish}[target](params, selection)


def more_to_train(reached: Goal, params: Params) -> int:
    """The runs that a goal's results call for: those of a sweep's survivors, or further seeds."""
    if not (reached.sweeps or reached.plan.seed_schedules):
        return 0
    following = goal_of(reached.target, params, reached.selection).plan
    return len({run.hash for run in following.runs} - {run.hash for run in reached.plan.runs})
