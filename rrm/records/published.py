"""results/published/ holds one scale's records, small enough for git.

index.json is the plan. Each condition and computation has a folder, named by its label and its
hash, so an older one stands in until it is replaced.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from toolz import groupby

from rrm.config.choices import SPREAD, Choices
from rrm.config.errors import UserError
from rrm.config.params import template_dir
from rrm.config.run import RunConfig
from rrm.records import files
from rrm.records.computation import COMPUTATION_MANIFEST, read_computation
from rrm.records.hashing import HASH_LENGTH, digest
from rrm.records.plan import (
    Identity,
    Plan,
    PlannedComputation,
    PlannedRun,
    digest_of,
    run_directory,
)
from rrm.records.run import Curve, Run, read_curve
from rrm.records.work import set_aside
from rrm.upgrades.records import upgrade_condition, upgrade_index

PUBLISHED = Path("results/published")
PUBLISHED_REPORT = Path("report/published")
INDEX = PUBLISHED / "index.json"
CONDITION_MANIFEST, CURVES = "cell.json", "curves.csv"


@dataclass(frozen=True, repr=False)
class PublishedRun(Run):
    """This is a run's whole record and a coarser curve, without its weights."""

    points: Curve

    def curve(self) -> Curve:
        return self.points


def condition_folder(planned: list[PlannedRun]) -> Path:
    return PUBLISHED / f"{planned[0].condition}-{digest_of(planned)}"


def computation_folder(computation: PlannedComputation) -> Path:
    return PUBLISHED / "computations" / f"{computation.label}-{computation.hash}"


def versions(folder: Path, manifest: str) -> Iterator[Path]:
    """Return the finished folders that differ from this one in their hash alone, itself first."""
    pattern = f"{folder.name[:-HASH_LENGTH]}{'[0-9a-f]' * HASH_LENGTH}/{manifest}"
    found = (path.parent for path in folder.parent.glob(pattern))
    return iter(sorted(found, key=lambda other: other != folder))


def retire_others(root: Path, folder: Path, manifest: str) -> None:
    for other in versions(root / folder, manifest):
        if other != root / folder:
            set_aside(root, other, "replaced")


def manifests(root: Path) -> list[Path]:
    found = sorted((root / PUBLISHED).rglob("*-*/*.json"))
    return [path for path in found if path.name in (CONDITION_MANIFEST, COMPUTATION_MANIFEST)]


def read_manifest(path: Path) -> dict[str, Any]:
    """Return a condition's or a computation's manifest, if its folder is whole."""
    if path.name == COMPUTATION_MANIFEST:
        return read_computation(path.parent)
    stored = files.read_manifest(path, upgrade_condition)
    if not path.parent.name.endswith(digest([run.get("hash") for run in stored.get("runs", [])])):
        raise files.DamagedError(f"{path} doesn't hold the runs that its folder is named after")
    return stored


def check(path: Path) -> dict[str, Any]:
    """Read a manifest for someone who can't repair it, and so needs to be told how."""
    try:
        return read_manifest(path)
    except files.DamagedError as error:
        raise files.DamagedError(
            f"A published record is damaged: {error}. Restore it from git, or run "
            "`snakemake publish`, which sets it aside and makes it again."
        ) from None


def holders(root: Path) -> dict[str, Path]:
    """Return by hash the published folder of each run and computation, under whatever labels."""
    found: dict[str, Path] = {}
    for manifest in manifests(root):
        with suppress(files.DamagedError):  # `publish` has named it, and makes it again
            hashes = [run["hash"] for run in read_manifest(manifest).get("runs", [])]
            found |= dict.fromkeys(hashes or [manifest.parent.name[-HASH_LENGTH:]], manifest.parent)
    return found


def _stored_configs(configs: list[RunConfig]) -> dict[str, Any]:
    """Return the first seed's config, and the sections in which each of the spread differs."""
    first, *others = (config.seeded(0).model_dump() for config in configs[:SPREAD])
    spread = [{key: x for key, x in other.items() if x != first[key]} for other in others]
    return {"config": first} | ({"spread": [{}, *spread]} if any(spread) else {})


def _configs(stored: dict[str, Any], seeds: int) -> list[RunConfig]:
    spread = [RunConfig.model_validate(stored["config"] | x) for x in stored.get("spread", [{}])]
    return [spread[seed % len(spread)].seeded(seed) for seed in range(seeds)]


def write_index(root: Path, plan: Plan) -> None:
    conditions = [
        {
            "group": runs[0].group,
            "panel": runs[0].panel,
            "point": runs[0].point,
            **_stored_configs([run.config for run in runs]),
            "task_digest": runs[0].identity.task_digest,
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
        "conditions": conditions,
        "questions": plan.questions,
        "seed_schedules": plan.seed_schedules,
        "outdated_choices": plan.outdated_choices,
        "code_digest": plan.code_digest,
    }
    files.write_json(root / INDEX, index, compact=True)


def nearest(root: Path) -> Path:
    """Return a study's published folder, or else the one that came with the package."""
    return (root if (root / INDEX).exists() else template_dir()) / PUBLISHED


def _planned_runs(condition: dict[str, Any]) -> Iterator[PlannedRun]:
    place = condition["group"], condition["panel"], condition["point"]
    identity = Identity("", [], condition["task_digest"])
    hashes = condition["hashes"]
    for config, run_hash in zip(_configs(condition, len(hashes)), hashes, strict=True):
        yield PlannedRun(*place, config, identity, run_hash, run_directory(config, run_hash))


def _plan_of(index: dict[str, Any]) -> Plan:
    return Plan(
        scale=index["scale"],
        runs=[run for condition in index["conditions"] for run in _planned_runs(condition)],
        computations=[PlannedComputation(**item) for item in index["computations"]],
        verdicts=index["verdicts"],
        choices=Choices.model_validate(index["choices"]),
        questions=index["questions"],
        seed_schedules=index["seed_schedules"],
        outdated_choices=index["outdated_choices"],
        code_digest=index["code_digest"],
    )


def read_index(root: Path, folder: Path = PUBLISHED) -> Plan:
    path = folder / INDEX.name
    if not (root / path).exists():
        raise UserError(f"Nothing is published here: {path} is missing. Run `snakemake publish`.")
    try:
        index = json.loads((root / path).read_bytes())
        files.check_format(index["format"], path)
        return _plan_of(upgrade_index(index))
    except UserError:
        raise
    except (ValueError, KeyError, TypeError):
        raise files.DamagedError(f"{path} can't be read. Restore it from git.") from None


def write_condition(root: Path, folder: Path, runs: list[Run], curves: bytes) -> None:
    """`curves` is a CSV with a `seed` column."""
    records = [{key: x for key, x in run.record.items() if key != "config"} for run in runs]
    folder = root / folder
    files.write_bytes(folder / CURVES, curves)
    fields = _stored_configs([run.config for run in runs]) | {"runs": records}
    files.write_manifest(folder / CONDITION_MANIFEST, fields, [CURVES], compact=True)
    retire_others(root, folder, CONDITION_MANIFEST)


def read_condition(folder: Path) -> list[Run]:
    stored = check(folder / CONDITION_MANIFEST)
    rows = groupby(lambda row: row.pop("seed"), read_curve(folder / CURVES))
    runs: list[Run] = []
    for config, record in zip(_configs(stored, len(stored["runs"])), stored["runs"], strict=True):
        whole = record | {"config": config.model_dump()}
        runs.append(PublishedRun(folder, whole, config, rows.get(config.seed, [])))
    return runs
