"""Finds the results that params.yaml and the code no longer lead to, and moves them away."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from toolz import groupby, unique

from rrm.config import registry
from rrm.config.params import Params
from rrm.config.run import RunConfig
from rrm.identity.identities import Identities
from rrm.planning.computations import Request, requests
from rrm.planning.current_runs import Places, whole_planner
from rrm.records.computation import COMPUTATION_MANIFEST, read_computation
from rrm.records.files import DamagedError
from rrm.records.plan import COMPUTED, RUNS, Plan, PlannedComputation
from rrm.records.rounds import latest_plan
from rrm.records.run import read_run, run_directories
from rrm.records.work import STATE, WORK, Work

PRUNED = STATE / "pruned"
# Each batch under PRUNED keeps the study's own layout.
_FOLDERS = (f"{RUNS}/*/*/*/", f"{COMPUTED}/*/*/", f"{WORK}/*/")


@dataclass(frozen=True)
class Stale:
    directory: Path
    reason: str
    superseded: bool  # whether what today's code makes in its place is stored too

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.directory.rglob("*") if file.is_file())


def _stale_computations(
    places: Places, identities: Identities, runs: list[RunConfig], latest: Plan
) -> Iterator[Stale]:
    params = places.params
    asked: list[Request] = []
    by_scale = groupby(lambda place: place.scale, places.all)
    for scale in params.values.scales:
        conditions = list(unique((place.condition for place in by_scale.get(scale, [])), key=id))
        # Some are made for the highest of the rungs that were selected, which may be any.
        for top in range(params.top_rung + 1):
            selected = [x for x in conditions if x.config.rung <= top]
            asked += requests(whole_planner(params, scale), selected)
    stored = {path.parent.name for path in (params.root / COMPUTED).glob("*/*/")}
    readable = {id(place.condition) for config in runs for place in places.candidates(config)}
    possible = [x for x in asked if x.name in stored and (not x.reads or id(x.reads) in readable)]
    identities.prepare_tasks([x.subject["env"] for x in possible if "env" in x.subject])
    wanted = [*(request.identify(identities) for request in possible), *latest.computations]
    folders = {params.root / item.directory for item in wanted}
    remade = {
        x.label for x in wanted if (params.root / x.directory / COMPUTATION_MANIFEST).exists()
    }
    for directory in sorted(set((params.root / COMPUTED).glob("*/*/")) - folders):
        label = None
        with suppress(DamagedError):
            made = read_computation(directory)
            label = PlannedComputation(made["name"], {}, made["subject"], "").label
        if label in remade:
            yield Stale(directory, "a newer computation has replaced it", superseded=True)
        else:
            yield Stale(directory, "no scale has this computation", superseded=False)


def find_stale(params: Params) -> Iterator[Stale]:
    """Yield each folder that no scale leads to, with today's code and in today's environment."""
    root, runs = params.root, []
    for directory in run_directories(root / RUNS):
        try:
            runs.append(read_run(directory))
        except DamagedError:
            yield Stale(directory, "it is damaged", superseded=False)
    begun = {work.directory: work.progress() for work in Work.all(root) if not work.running()}
    unfinished = {path: RunConfig.model_validate(x["config"]) for path, x in begun.items() if x}
    traced = {run.hash: run.config for run in runs if run.fingerprint}
    traced |= {directory.name: config for directory, config in unfinished.items()}
    configs = [*(run.config for run in runs), *unfinished.values()]
    packages = {config.env["name"].partition(":")[0] for config in configs}

    def is_installed_or_stored(task: str) -> bool:
        package = task.partition(":")[0]
        return not registry.is_outside(task) or package in packages or bool(find_spec(package))

    identities = Identities(root)
    places = Places(params, configs, is_installed_or_stored, lenient=False)
    current = places.by_hash(traced, identities)

    # By seed, the places at which today's run is stored.
    filled = {(x, run.config.seed) for run in runs if run.fingerprint for x in current[run.hash]}

    def stale(directory: Path, config: RunConfig) -> Stale:
        alike = places.by_settings(config)
        if any((place, config.seed) in filled for place in alike):
            return Stale(directory, "a newer run has replaced it", superseded=True)
        reason = "its code or packages have changed" if alike else "no scale has its settings"
        return Stale(directory, reason, superseded=False)

    yield from (stale(run.directory, run.config) for run in runs if not current.get(run.hash))
    yield from (stale(path, x) for path, x in unfinished.items() if not current[path.name])
    latest = latest_plan(root) or Plan("", [], [])
    yield from _stale_computations(places, identities, list(traced.values()), latest)


def _move(folder: Path, source: Path, target: Path) -> None:
    """Give a folder under `source` the same place under `target`."""
    moved = target / folder.relative_to(source)
    moved.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(folder, moved)


def remove(root: Path, stale: list[Stale]) -> None:
    batch = root / PRUNED / str(time.time_ns())
    for item in stale:
        _move(item.directory, root, batch)


def restore(root: Path) -> tuple[list[Path], list[Path]]:
    """Bring back what was removed. Return that, and what stays since it has been made again."""
    restored, kept = [], []
    for batch in sorted((root / PRUNED).glob("*/"), reverse=True):
        for folder in sorted(x for pattern in _FOLDERS for x in batch.glob(pattern)):
            if (root / folder.relative_to(batch)).exists():
                kept.append(folder.relative_to(root))
            else:
                _move(folder, batch, root)
                restored.append(folder.relative_to(batch))
    return restored, kept
