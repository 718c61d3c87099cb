"""Works out a goal's next round from the records so far. It reads no settings, and traces nothing.

The same records always give the same round, so an invocation that was killed needs no memory.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rrm.pipeline.populations import jobs_of
from rrm.records import published
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.hashing import digest
from rrm.records.plan import TASK, Plan, PlannedRun, RunDirectories
from rrm.records.rounds import Goal, Round
from rrm.records.run import MANIFEST


def manifests(runs: list[PlannedRun]) -> list[str]:
    return [str(run.directory / MANIFEST) for run in runs]


def records_of(plan: Plan) -> list[str]:
    computed = [str(item.directory / COMPUTATION_MANIFEST) for item in plan.computations]
    return manifests(plan.runs) + computed


def possible_records(root: Path, goal: Goal) -> Iterator[str]:
    """Yield the manifest of every run and computation that any round could need."""
    plan, directories = goal.plan, RunDirectories(root)
    yield from records_of(plan)
    for sweep in goal.sweeps:
        yield from manifests(sweep.runs)
    for runs in plan.conditions:
        schedule = plan.seed_schedules.get(f"{runs[0].group}/{runs[0].panel}", [0])
        yield from manifests(plan.with_seeds(runs, schedule[-1], directories)[len(runs) :])


def _may_add_seeds(root: Path, plan: Plan) -> bool:
    unfinished = not all((root / manifest).exists() for manifest in records_of(plan))
    return unfinished and plan.verdicts and bool(plan.seed_schedules)


def _with_later_stages(root: Path, plan: Plan, holders: dict[str, Path] | None = None) -> Plan:
    if not (plan.seed_schedules and plan.verdicts):
        return plan
    from rrm.pipeline.sequential import with_more_seeds  # late: statistics take seconds to import

    return with_more_seeds(root, plan, holders or {})


def _first_figure(root: Path, goal: Goal) -> dict[str, list[str]]:
    """It is drawn while its runs are new, unless they are all that the report waits for."""
    plan = goal.plan
    runs = manifests(plan.first_figure)
    if len(runs) == len(plan.runs) or all((root / manifest).exists() for manifest in runs):
        return {}
    of_task = [
        x for x in plan.computations if x.name == TASK and x.subject["task"] == plan.first_env
    ]
    sources = records_of(Plan(plan.scale, plan.first_figure, of_task))
    return {str(goal.path.with_name("first-figure")): sources}


def _all(root: Path, goal: Goal) -> Round:
    plan = _with_later_stages(root, goal.plan)
    return Round(goal.invocation, plan, not _may_add_seeds(root, plan), _first_figure(root, goal))


def _tune(root: Path, goal: Goal) -> Round:
    products: dict[str, list[str]] = {}
    for sweep in goal.sweeps:
        chosen = str(goal.path.parent / "chosen" / digest(sweep.siblings))
        products[chosen] = products.get(chosen, []) + manifests(sweep.runs)
    runs = [run for sweep in goal.sweeps for run in sweep.runs]
    return Round(goal.invocation, replace(goal.plan, runs=runs), True, products)


def whole_scale(root: Path, goal: Goal) -> Plan:
    """Return the plan that a published index holds."""
    return _with_later_stages(root, goal.plan, published.holders(root))


def _publish(root: Path, goal: Goal) -> Round:
    holders, selected = published.holders(root), set(goal.selected)
    whole = _with_later_stages(root, goal.plan, holders)
    products, runs, computations = {}, [], []
    for seeds in whole.conditions:
        manifest = published.condition_folder(seeds) / published.CONDITION_MANIFEST
        if seeds[0].condition in selected and not (root / manifest).exists():
            products[str(manifest)] = manifests([x for x in seeds if x.hash not in holders])
            runs += seeds
    for item in whole.computations:
        manifest = published.computation_folder(item) / COMPUTATION_MANIFEST
        if item.label in selected and not (root / manifest).exists():
            source = str(item.directory / COMPUTATION_MANIFEST)
            products[str(manifest)] = [] if item.hash in holders else [source]
            computations.append(item)
    to_compute = [item for item in computations if item.hash not in holders]
    folders = {str(run.directory) for run in runs if run.hash not in holders}
    folders |= {item.subject["run"] for item in to_compute if "run" in item.subject}
    to_train = [run for run in whole.runs if str(run.directory) in folders]
    plan = replace(whole, runs=to_train, computations=to_compute)
    to_publish = Plan(whole.scale, runs, computations)
    return Round(goal.invocation, plan, not _may_add_seeds(root, plan), products, to_publish)


def next_round(root: Path, goal: Goal) -> Round:
    planned = {"all": _all, "tune": _tune, "publish": _publish}[goal.target](root, goal)
    jobs = [[run.hash for run in job] for job in jobs_of(root, planned.plan)]
    return replace(planned, jobs=jobs)
