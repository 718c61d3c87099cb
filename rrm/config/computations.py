"""The small studies' jobs. Like runs, each lives in a folder named by its options and code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, suggestion
from rrm.config.identity import digest, package_versions
from rrm.config.params import Params, Scale
from rrm.config.plan import Computation, PlannedRun
from rrm.config.schemas.base import Options
from rrm.config.schemas.bonus_map import BonusMapOptions
from rrm.config.schemas.counts_study import CountsStudyOptions
from rrm.config.schemas.memories_study import MemoriesStudyOptions
from rrm.config.schemas.stacking_study import StackCostOptions, StackTheoryOptions
from rrm.config.sources import Sources

TASK = "task"  # a picture and a random policy's scores, for each task in the plan
# These two read the weights of the run that their `run` option names.
BONUS_MAP, STACK_CONTENTS = "bonus-map", "stack-contents"
SHOWN_LENGTH = 6  # of the maze whose stacks are pictured
STUDY_OF = {
    "counts": "counts",
    "memories": "memories",
    "stack-cost": "stacking",
    "stack-theory": "stacking",
}
SCHEMAS: dict[str, type[Options]] = {
    "counts": CountsStudyOptions,
    "memories": MemoriesStudyOptions,
    "stack-cost": StackCostOptions,
    "stack-theory": StackTheoryOptions,
    BONUS_MAP: BonusMapOptions,
}


def module_of(name: str) -> str:
    return f"rrm.studies.{name.replace('-', '_')}"


def identify(name: str, options: dict[str, Any], root: Path) -> Computation:
    roots = [module_of(name)]
    if name == TASK:
        roots += registry.find("env", options["env"]["name"]).modules
    code = Sources(root).digest(roots)
    return Computation(name, options, digest([name, options, code, package_versions()]))


def _options(params: Params, scales: list[tuple[str, Scale]]) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {name: {} for name in SCHEMAS}
    for scale_name, scale in scales:
        for name, given in scale.computations.items():
            at = ("scales", scale_name, "computations", name)
            if name not in SCHEMAS:
                raise params.file.error(at, f"unknown key. {suggestion(name, SCHEMAS)}")
            options[name] |= given
            try:
                registry.parse(SCHEMAS[name], options[name])
            except OptionError as error:
                raise params.file.error((*at, *error.key.split(".")), error.problem) from None
    return {n: SCHEMAS[n].model_validate(x).model_dump(mode="json") for n, x in options.items()}


def _of_runs(runs: list[PlannedRun], mapped: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    def about(run: PlannedRun) -> dict[str, Any]:
        return {"task": run.config.task, "method": run.config.method, "run": str(run.directory)}

    firsts = [run for run in runs if run.config.seed == 0]
    envs: dict[str, Any] = {}
    for run in firsts:
        config = run.config
        envs.setdefault(config.task, config.env)
        if run.study == "exploration" and config.task in mapped and config.bonus["name"] != "none":
            yield BONUS_MAP, about(run)
    yield from ((TASK, {"task": task, "env": env}) for task, env in envs.items())
    if mazes := [run for run in firsts if run.config.env["name"] == "tmaze" and run.config.stack]:
        shown = min(mazes, key=lambda run: abs(run.config.env["length"] - SHOWN_LENGTH))
        for run in mazes:
            if (run.panel, run.point) == (shown.panel, shown.point):
                yield STACK_CONTENTS, about(run)


def plan(
    params: Params, scales: list[tuple[str, Scale]], studies: list[str], runs: list[PlannedRun]
) -> list[Computation]:
    options = _options(params, scales)
    wanted = [(name, options[name]) for name, study in STUDY_OF.items() if study in studies]
    wanted += _of_runs(runs, options[BONUS_MAP]["envs"])
    return [identify(name, given, params.root) for name, given in wanted]
