"""Finds the stored results and checkpoints that no scale of params.yaml leads to any more."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from toolz import groupby

from rrm.config import registry
from rrm.config.params import Params
from rrm.config.run import RunConfig
from rrm.identity.identities import Identities
from rrm.planning.computations import Request, requests
from rrm.planning.current_runs import Places, whole_planner
from rrm.records.computation import read_computation
from rrm.records.files import DamagedError
from rrm.records.plan import COMPUTED, RUNS, Plan, PlannedComputation
from rrm.records.rounds import latest_plan
from rrm.records.run import read_run, run_directories
from rrm.records.work import Work


@dataclass(frozen=True)
class Stale:
    directory: Path
    reason: str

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
        conditions = [place.condition for place in by_scale.get(scale, [])]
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
    labels = {PlannedComputation(x.name, {}, x.subject, "").label for x in asked}
    for directory in sorted(set((params.root / COMPUTED).glob("*/*/")) - folders):
        with suppress(DamagedError):
            made = read_computation(directory)
            label = PlannedComputation(made["name"], {}, made["subject"], "").label
            if "hashed_by" in made and label in labels:
                continue  # its hash can't say whether it is outdated
        yield Stale(directory, "no scale has this computation")


def find_stale(params: Params) -> Iterator[Stale]:
    """A record that nothing can show to be outdated is not stale while a scale has its settings."""
    root, runs = params.root, []
    for directory in run_directories(root / RUNS):
        try:
            runs.append(read_run(directory))
        except DamagedError:
            yield Stale(directory, "it is damaged")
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

    def reason(config: RunConfig) -> str:
        changed = places.by_settings(config)
        return "its code or packages have changed" if changed else "no scale has its settings"

    for run in runs:
        if not (current[run.hash] if run.fingerprint else places.by_settings(run.config)):
            yield Stale(run.directory, reason(run.config))
    for directory, config in unfinished.items():
        if not current[directory.name]:
            yield Stale(directory, f"unfinished, and {reason(config)}")
    latest = latest_plan(root) or Plan("", [], [])
    yield from _stale_computations(places, identities, list(traced.values()), latest)
