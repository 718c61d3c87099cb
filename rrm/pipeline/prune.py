"""Finds the stored results and checkpoints that no scale of params.yaml leads to any more."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rrm.config.currency import Currency
from rrm.config.identity import RUNS
from rrm.config.params import Params
from rrm.config.plan import STUDIES_DIR
from rrm.config.run import RunConfig
from rrm.records.files import DamagedError
from rrm.records.run import read_run, run_directories
from rrm.records.work import Work


@dataclass(frozen=True)
class Stale:
    directory: Path
    reason: str

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.directory.rglob("*") if file.is_file())


def find_stale(params: Params) -> Iterator[Stale]:
    root, currency = params.root, Currency(params)

    def reason(config: RunConfig, run_hash: str) -> str | None:
        if currency.code_changed(config, run_hash):
            return "its code or packages have changed"
        return None if currency.scales(config, run_hash) else "no scale has its settings"

    for directory in run_directories(root / RUNS):
        try:
            run = read_run(directory)
        except DamagedError:
            yield Stale(directory, "it is damaged")
            continue
        if why := reason(run.config, run.hash):
            yield Stale(directory, why)

    for work in Work.all(root):
        progress = work.progress()
        if progress is None or work.running():
            continue
        if why := reason(RunConfig.model_validate(progress["config"]), work.directory.name):
            yield Stale(work.directory, f"unfinished, and {why}")

    wanted = {root / item.directory for plan in currency.plans for item in plan.computations}
    for directory in sorted((root / STUDIES_DIR).glob("*/*/")):
        if directory not in wanted:
            yield Stale(directory, "no scale has this computation")
