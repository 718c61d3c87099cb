"""DVC versions a copy of the finished records, since it deletes whatever it hasn't recorded.

`python -m rrm.tracking.dvc_copy` brings that copy up to date. Paths are from the study's folder.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rrm.config.errors import UserError, say
from rrm.records import files
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import COMPUTED, RUNS
from rrm.records.run import MANIFEST

RESULTS, COPY = RUNS.parent, RUNS.parent / "dvc"


def _manifests(folder: Path) -> Iterator[Path]:
    yield from (folder / RUNS.name).glob(f"*/*/*/{MANIFEST}")
    yield from (folder / COMPUTED.name).glob(f"*/*/{COMPUTATION_MANIFEST}")


def _whole_files(manifest: Path) -> list[str]:
    """Return the record's files, with its manifest last, or none if it is missing or damaged."""
    try:
        return [*files.read_manifest(manifest)["files"], manifest.name]
    except UserError:
        return []


def _copy(manifest: Path, target: Path) -> bool:
    names = _whole_files(manifest)
    for name in names:
        files.write_bytes(target.parent / name, (manifest.parent / name).read_bytes())
    return bool(names)


def add_finished() -> None:
    """Add to the copy, which keeps the records that this clone has pruned or never needed."""
    COPY.mkdir(parents=True, exist_ok=True)
    for manifest in _manifests(RESULTS):
        copy = COPY / manifest.relative_to(RESULTS)
        if not _whole_files(copy) or copy.read_bytes() != manifest.read_bytes():
            _copy(manifest, copy)


def take_missing(manifests: Iterable[str]) -> None:
    """Take these records from the copy, where a run may be stored under other labels."""
    copies = {manifest.parent.name: manifest for manifest in _manifests(COPY)}
    wanted = (x for x in map(Path, manifests) if x.parent.name in copies and not x.exists())
    if copies and (taken := sum(_copy(copies[x.parent.name], x) for x in wanted)):
        say(f"Records taken from {COPY}: {taken:,}.")


if __name__ == "__main__":
    add_finished()
