"""Finds the stored results and checkpoints that no scale of params.yaml leads to any more."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rrm.config.params import Params
from rrm.config.run import RunConfig
from rrm.planning.computations import requests
from rrm.planning.currency import Currency
from rrm.records.computation import read_computation
from rrm.records.files import DamagedError
from rrm.records.plan import COMPUTED, RUNS, PlannedComputation
from rrm.records.run import read_run, run_directories
from rrm.records.work import Work


@dataclass(frozen=True)
class Stale:
    directory: Path
    reason: str

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.directory.rglob("*") if file.is_file())


def _stale_computations(root: Path, currency: Currency, runs: list[RunConfig]) -> Iterator[Stale]:
    # Some are made for the highest of the rungs that were selected, which may be any.
    asked = [
        request
        for planner, conditions in currency.conditions.items()
        for top in range(planner.params.top_rung + 1)
        for request in requests(
            planner, [condition for condition in conditions if condition.config.rung <= top]
        )
    ]
    labels = {PlannedComputation(x.name, {}, x.subject, "").label for x in asked}
    # Only the programs of stored runs are traced.
    readable = [place[1] for config in runs for place in currency.candidates(config)]
    possible = (x for x in asked if x.reads is None or x.reads in readable)
    wanted = {root / request.identify(currency.identities).directory for request in possible}
    for directory in sorted(set((root / COMPUTED).glob("*/*/")) - wanted):
        with suppress(DamagedError):
            made = read_computation(directory)
            label = PlannedComputation(made["name"], {}, made["options"], "").label
            if "subject" not in made and label in labels:  # release 0.1's, which stay
                continue
        yield Stale(directory, "no scale has this computation")


def find_stale(params: Params) -> Iterator[Stale]:
    root, runs = params.root, []
    for directory in run_directories(root / RUNS):
        try:
            runs.append(read_run(directory))
        except DamagedError:
            yield Stale(directory, "it is damaged")
    begun = ((work, work.progress()) for work in Work.all(root) if not work.running())
    unfinished = {x.directory: RunConfig.model_validate(y["config"]) for x, y in begun if y}
    configs = {run.hash: run.config for run in runs} | {k.name: x for k, x in unfinished.items()}
    released = {run.hash for run in runs if not run.fingerprint}
    currency = Currency(params, list(configs.values()))
    places = currency.by_identity({k: x for k, x in configs.items() if k not in released})

    def reason(config: RunConfig) -> str:
        changed = currency.by_settings(config)
        return "its code or packages have changed" if changed else "no scale has its settings"

    for run in runs:
        # Nothing says that release 0.1's code behaved differently, so its runs stay.
        if not (places[run.hash] if run.fingerprint else currency.by_settings(run.config)):
            yield Stale(run.directory, reason(run.config))
    for directory, config in unfinished.items():
        if not places[directory.name]:
            yield Stale(directory, f"unfinished, and {reason(config)}")
    yield from _stale_computations(root, currency, [x.config for x in runs if x.fingerprint])
