"""What each target of the workflow has yet to make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rrm.config import tuning
from rrm.config.errors import UserError
from rrm.config.grid import Planner, make_plan, select
from rrm.config.params import Params
from rrm.config.plan import Plan, PlannedRun
from rrm.records import published
from rrm.records.run import MANIFEST
from rrm.records.study import STUDY_MANIFEST
from rrm.records.work import STATE

TUNED = STATE / "tuned"


@dataclass(frozen=True)
class Goal:
    plan: Plan  # the runs and computations that it needs
    products: dict[str, list[str]] = field(default_factory=dict)  # by file, the records it is from


def manifests(runs: list[PlannedRun]) -> list[str]:
    return [str(run.directory / MANIFEST) for run in runs]


def _tune(params: Params, selection: Mapping[str, Any]) -> Goal:
    planner = Planner(params, select(selection))
    sweeps = tuning.unfinished(planner)
    products = {str(TUNED / sweep.digest): manifests(sweep.runs) for sweep in sweeps}
    return Goal(tuning.tuning_plan(planner, sweeps), products)


def whole_scale(params: Params, selection: Mapping[str, Any]) -> Plan:
    """What is published is always one whole scale. A selection only says what to train now."""
    plan = make_plan(params, {"scale": selection.get("scale")})
    if (params.root / published.INDEX).exists():
        scale = published.read_index(params.root).scale
        if scale != plan.scale:
            raise UserError(
                f"{published.PUBLISHED} holds the {scale} scale, not {plan.scale}. "
                f"Add `--config scale={scale}`, or move that folder away."
            )
    return plan


def _publish(params: Params, selection: Mapping[str, Any]) -> Goal:
    whole, asked = whole_scale(params, selection), make_plan(params, selection)
    cells = {published.cell_folder(runs): runs for runs in asked.cells}
    if strays := cells.keys() - set(map(published.cell_folder, whole.cells)):
        raise UserError(
            f"--config: {cells[min(strays)][0].cell} with these seeds is no part of the "
            f"{whole.scale} scale. To publish it, change the scale in params.yaml."
        )
    products, runs, computations = {}, [], []
    held = published.holders(params.root, whole)
    for folder, seeds in cells.items():
        if not (params.root / folder / published.CELL_MANIFEST).exists():
            new = [run for run in seeds if run.hash not in held]
            products[str(folder / published.CELL_MANIFEST)] = manifests(new)
            runs += new
    for item in asked.computations:
        manifest = published.computation_folder(item) / STUDY_MANIFEST
        if item in whole.computations and not (params.root / manifest).exists():
            products[str(manifest)] = [str(item.directory / STUDY_MANIFEST)]
            computations.append(item)
    read = {item.options.get("run") for item in computations}
    runs += [run for run in asked.runs if str(run.directory) in read and run not in runs]
    return Goal(replace(asked, runs=runs, computations=computations), products)


def goal_of(target: str, params: Params, selection: Mapping[str, Any]) -> Goal:
    if target == "all":
        return Goal(make_plan(params, selection))
    return {"tune": _tune, "publish": _publish}[target](params, selection)
