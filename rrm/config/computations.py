"""The small studies' jobs. Like runs, each lives in a folder named by its options and code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, suggestion
from rrm.config.identity import digest, package_versions
from rrm.config.params import Params, Scale
from rrm.config.schemas.base import Options
from rrm.config.schemas.counts_study import CountsStudyOptions
from rrm.config.schemas.memories_study import MemoriesStudyOptions
from rrm.config.schemas.stacking_study import StackCostOptions, StackTheoryOptions
from rrm.config.sources import Sources

STUDIES_DIR = Path("results/studies")
TASK = "task"  # a picture and a random policy's scores, for each task in the plan
# name: (the study it belongs to, its schema)
KNOWN: dict[str, tuple[str, type[Options]]] = {
    "counts": ("counts", CountsStudyOptions),
    "memories": ("memories", MemoriesStudyOptions),
    "stack-cost": ("stacking", StackCostOptions),
    "stack-theory": ("stacking", StackTheoryOptions),
}


@dataclass(frozen=True)
class Computation:
    name: str
    options: dict[str, Any]
    hash: str

    @property
    def directory(self) -> Path:
        return STUDIES_DIR / self.name / self.hash


def module_of(name: str) -> str:
    return f"rrm.studies.{name.replace('-', '_')}"


def identify(name: str, options: dict[str, Any], root: Path) -> Computation:
    roots = [module_of(name)]
    if name == TASK:
        roots += registry.find("env", options["env"]["name"]).modules
    code = Sources(root).digest(roots)
    return Computation(name, options, digest([name, options, code, package_versions()]))


def plan(params: Params, scales: list[tuple[str, Scale]], studies: list[str]) -> list[Computation]:
    options: dict[str, dict[str, Any]] = {name: {} for name in KNOWN}
    for scale_name, scale in scales:
        for name, given in scale.computations.items():
            at = ("scales", scale_name, "computations", name)
            if name not in KNOWN:
                raise params.file.error(at, f"unknown key. {suggestion(name, KNOWN)}")
            options[name] |= given
            try:
                registry.parse(KNOWN[name][1], options[name])
            except OptionError as error:
                raise params.file.error((*at, *error.key.split(".")), error.problem) from None
    return [
        identify(name, schema.model_validate(options[name]).model_dump(mode="json"), params.root)
        for name, (study, schema) in KNOWN.items()
        if study in studies
    ]
