"""results/published/: one scale's records, small enough for git.

index.json is the plan. Each cell and computation has a folder, named by its label and its hash, so
an older one stands in until it is replaced.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rrm.config.choices import Choices
from rrm.config.errors import UserError
from rrm.config.params import template_dir
from rrm.config.run import RunConfig
from rrm.records import files
from rrm.records.hashing import HASH_LENGTH
from rrm.records.plan import Audit, Plan, PlannedComputation, PlannedRun, digest_of, run_directory
from rrm.records.run import Curve, Run, read_curve
from rrm.records.work import set_aside

PUBLISHED = Path("results/published")
PUBLISHED_REPORT = Path("report/published")
INDEX = PUBLISHED / "index.json"
CONDITION_MANIFEST, CURVES = "cell.json", "curves.csv"


@dataclass(frozen=True)
class PublishedRun(Run):
    """A run's whole record and a coarser curve, without its weights."""

    points: Curve

    def curve(self) -> Curve:
        return self.points


def condition_folder(planned: list[PlannedRun]) -> Path:
    return PUBLISHED / f"{planned[0].condition}-{digest_of(planned)}"


def computation_folder(computation: PlannedComputation) -> Path:
    return PUBLISHED / "computations" / f"{computation.label}-{computation.hash}"


def versions(folder: Path, manifest: str) -> Iterator[Path]:
    """The finished folders that differ from this one in their hash alone, itself first."""
    pattern = f"{folder.name[:-HASH_LENGTH]}{'[0-9a-f]' * HASH_LENGTH}/{manifest}"
    found = (path.parent for path in folder.parent.glob(pattern))
    return iter(sorted(found, key=lambda other: other != folder))


def retire_others(root: Path, folder: Path, manifest: str) -> None:
    for other in versions(root / folder, manifest):
        if other != root / folder:
            set_aside(root, other, "replaced")


def holders(root: Path) -> dict[str, Path]:
    """By hash, the published folder that holds a run or a computation, under whatever labels."""
    found: dict[str, Path] = {}
    for manifest in sorted((root / PUBLISHED).rglob("*-*/*.json")):
        stored = files.read_manifest(manifest)
        hashes = [run["hash"] for run in stored.get("runs", [])]
        found |= dict.fromkeys(hashes or [manifest.parent.name[-HASH_LENGTH:]], manifest.parent)
    return found


def write_index(root: Path, plan: Plan) -> None:
    conditions = [
        {
            "study": runs[0].group,
            "panel": runs[0].panel,
            "point": runs[0].point,
            "config": runs[0].config.model_dump(),
            "hashes": [run.hash for run in runs],
        }
        for runs in plan.conditions
    ]
    index = {
        "format": files.FORMAT,
        "scale": plan.scale,
        "verdicts": plan.verdicts,
        "choices": plan.choices.model_dump(),
        "computations": [asdict(computation) for computation in plan.computations],
        "cells": conditions,
        "questions": plan.questions,
        "looks": plan.seed_schedules,
        "audit": plan.audit and asdict(plan.audit),
    }
    files.write_json(root / INDEX, index, compact=True)


def nearest(root: Path) -> Path:
    """A study's published folder, or else the one that came with the package."""
    return (root if (root / INDEX).exists() else template_dir()) / PUBLISHED


def read_index(root: Path, folder: Path = PUBLISHED) -> Plan:
    path = folder / INDEX.name
    if not (root / path).exists():
        raise UserError(f"Nothing is published here: {path} is missing. Run `snakemake publish`.")
    try:
        index = json.loads((root / path).read_bytes())
        files.check_format(index["format"], path)
        runs = [
            PlannedRun(
                condition["study"],
                condition["panel"],
                condition["point"],
                *run,
                run_directory(*run),
            )
            for condition in index["cells"]
            for run in (
                (_seeded(condition["config"], seed), x)
                for seed, x in enumerate(condition["hashes"])
            )
        ]
        # Release 0.1 kept a computation's subject among its options.
        computations = [
            PlannedComputation(**{"subject": item["options"]} | item)
            for item in index["computations"]
        ]
        choices = Choices.model_validate(index["choices"])
        newer = {"questions": index.get("questions", {}), "seed_schedules": index.get("looks", {})}
        newer["audit"] = Audit(**index["audit"]) if index.get("audit") else None
        return Plan(index["scale"], runs, computations, 1, index["verdicts"], choices, **newer)
    except UserError:
        raise
    except (ValueError, KeyError, TypeError):
        raise files.DamagedError(f"{path} can't be read. Restore it from git.") from None


def _seeded(config: dict[str, Any], seed: int) -> RunConfig:
    return RunConfig.model_validate(config | {"seed": seed})


def write_condition(root: Path, folder: Path, runs: list[Run], curves: bytes) -> None:
    """`curves` is a CSV with a `seed` column. The seeds share one config."""
    records = [{key: x for key, x in run.record.items() if key != "config"} for run in runs]
    folder = root / folder
    files.write_bytes(folder / CURVES, curves)
    fields = {"config": runs[0].config.model_dump(), "runs": records}
    files.write_manifest(folder / CONDITION_MANIFEST, fields, [CURVES], compact=True)
    retire_others(root, folder, CONDITION_MANIFEST)


def read_condition(folder: Path) -> list[Run]:
    condition, rows = files.read_manifest(folder / CONDITION_MANIFEST), read_curve(folder / CURVES)
    runs: list[Run] = []
    for seed, record in enumerate(condition["runs"]):
        config = _seeded(condition["config"], seed)
        points = [{k: x for k, x in r.items() if k != "seed"} for r in rows if r["seed"] == seed]
        runs.append(PublishedRun(folder, record | {"config": config.model_dump()}, config, points))
    return runs
