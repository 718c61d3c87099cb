"""results/published/: one scale's records, small enough for git.

index.json is the plan. Each cell and computation has a folder, named by its label and its hash, so
an older one stands in until it is replaced.
"""

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rrm.config.choices import parse_choices
from rrm.config.errors import UserError
from rrm.config.identity import HASH_LENGTH
from rrm.config.plan import Computation, Plan, PlannedRun, digest_of
from rrm.config.run import RunConfig
from rrm.records import files
from rrm.records.run import Curve, Run, read_curve

PUBLISHED = Path("results/published")
PUBLISHED_REPORT = Path("report/published")
INDEX = PUBLISHED / "index.json"
CELL_MANIFEST, CURVES = "cell.json", "curves.csv"


@dataclass(frozen=True)
class PublishedRun(Run):
    """A run's whole record and a coarser curve, without its weights."""

    points: Curve

    def curve(self) -> Curve:
        return self.points


def cell_folder(planned: list[PlannedRun]) -> Path:
    return PUBLISHED / f"{planned[0].cell}-{digest_of(planned)}"


def computation_folder(computation: Computation) -> Path:
    return PUBLISHED / "computations" / f"{computation.label}-{computation.hash}"


def versions(folder: Path, manifest: str) -> Iterator[Path]:
    """The finished folders that differ from this one in their hash alone, itself first."""
    pattern = f"{folder.name[:-HASH_LENGTH]}{'[0-9a-f]' * HASH_LENGTH}/{manifest}"
    found = (path.parent for path in folder.parent.glob(pattern))
    return iter(sorted(found, key=lambda other: other != folder))


def retire_others(folder: Path, manifest: str) -> None:
    for other in versions(folder, manifest):
        if other != folder:
            shutil.rmtree(other)


def holders(root: Path, plan: Plan) -> dict[str, Path]:
    """By hash, a published cell that holds the run. Panels can share runs."""
    cells = {root / cell_folder(runs): runs for runs in plan.cells}
    finished = (folder for folder in cells if (folder / CELL_MANIFEST).exists())
    return {run.hash: folder for folder in finished for run in cells[folder]}


def write_index(root: Path, plan: Plan) -> None:
    cells = [
        {
            "study": runs[0].study,
            "panel": runs[0].panel,
            "point": runs[0].point,
            "config": runs[0].config.model_dump(),
            "hashes": [run.hash for run in runs],
        }
        for runs in plan.cells
    ]
    index = {
        "format": files.FORMAT,
        "scale": plan.scale,
        "verdicts": plan.verdicts,
        "choices": plan.choices.dump(),
        "computations": [asdict(computation) for computation in plan.computations],
        "cells": cells,
    }
    files.write_json(root / INDEX, index, compact=True)


def read_index(root: Path) -> Plan:
    if not (root / INDEX).exists():
        raise UserError(f"Nothing is published here: {INDEX} is missing. Run `snakemake publish`.")
    try:
        index = json.loads((root / INDEX).read_bytes())
        files.check_format(index["format"], INDEX)
        runs = [
            PlannedRun(c["study"], c["panel"], _seeded(c["config"], seed), run_hash, c["point"])
            for c in index["cells"]
            for seed, run_hash in enumerate(c["hashes"])
        ]
        computations = [Computation(**item) for item in index["computations"]]
        choices = parse_choices(index["choices"], INDEX)
        return Plan(index["scale"], runs, computations, 1, index["verdicts"], choices)
    except UserError:
        raise
    except (ValueError, KeyError, TypeError):
        raise files.DamagedError(f"{INDEX} can't be read. Restore it from git.") from None


def _seeded(config: dict[str, Any], seed: int) -> RunConfig:
    return RunConfig.model_validate(config | {"seed": seed})


def write_cell(folder: Path, runs: list[Run], curves: bytes) -> None:
    """`curves` is a CSV with a `seed` column. The seeds share one config."""
    records = [{key: x for key, x in run.record.items() if key != "config"} for run in runs]
    files.write_bytes(folder / CURVES, curves)
    fields = {"config": runs[0].config.model_dump(), "runs": records}
    files.write_manifest(folder / CELL_MANIFEST, fields, [CURVES], compact=True)
    retire_others(folder, CELL_MANIFEST)


def read_cell(folder: Path) -> list[Run]:
    cell, rows = files.read_manifest(folder / CELL_MANIFEST), read_curve(folder / CURVES)
    runs: list[Run] = []
    for seed, record in enumerate(cell["runs"]):
        config = _seeded(cell["config"], seed)
        points = [{k: x for k, x in r.items() if k != "seed"} for r in rows if r["seed"] == seed]
        runs.append(PublishedRun(folder, record | {"config": config.model_dump()}, config, points))
    return runs
