"""Gives the Snakefile's rules the paths that they connect, one round after another."""

import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from rrm.config.errors import UserError
from rrm.pipeline.failures import exit_on_errors
from rrm.records import rounds
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import PlannedRun
from rrm.records.rounds import Round
from rrm.records.run import MANIFEST
from rrm.training.capacity import job_megabytes

JOB = [sys.executable, "-P", "-m", "rrm.pipeline.jobs"]
CLI = [sys.executable, "-P", "-m", "rrm.cli"]


class RoundGraph:
    """These are one round's jobs."""

    def __init__(self, path: Path, planned: Round) -> None:
        self.path, self.planned = path, planned
        batches = planned.plan.batches
        self.batches = {run.hash: batch for batch in batches for run in batch}
        self.computations = {item.hash: item for item in planned.plan.computations}
        # A job trains the missing seeds of a batch in order, and declares only the last one.
        self._last_of_job: dict[str, str] = {}
        for batch in batches:
            manifests = [str(run.directory / MANIFEST) for run in batch]
            missing = [manifest for manifest in manifests if not Path(manifest).exists()]
            self._last_of_job |= dict.fromkeys(missing, missing[-1]) if missing else {}

    @cached_property
    def priorities(self) -> dict[str, int]:
        return self.planned.plan.priorities

    def declared(self, records: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self._last_of_job.get(record, record) for record in records))

    @property
    def records(self) -> list[str]:
        plan = self.planned.plan
        runs = self.declared(str(run.directory / MANIFEST) for run in plan.runs)
        return runs + [str(item.directory / COMPUTATION_MANIFEST) for item in plan.computations]

    @property
    def outputs(self) -> list[str]:
        return [*self.planned.products, *self.records]


class Graph:
    """This is all that a cluster's job needs when it reads the Snakefile again."""

    page, report_stamp, summary_stamp = "report/index.html", "report/stamp", "results/stamp"

    def __init__(self) -> None:
        self.root = Path.cwd()
        self._rounds: dict[Path, RoundGraph] = {}

    def _load(self, path: Path) -> RoundGraph:
        if path not in self._rounds:
            self._rounds[path] = RoundGraph(path, rounds.load(path, Round))
        return self._rounds[path]

    def _newest_first(self) -> Iterable[RoundGraph]:
        return map(self._load, rounds.round_paths(Path()))

    def _round_of(self, record_hash: str) -> RoundGraph | None:
        """Return None for a record that is already stored, which needs no job."""
        having = (
            x
            for x in self._newest_first()
            if record_hash in x.batches or record_hash in x.computations
        )
        return next(having, None)

    def _batch(self, run_hash: str) -> list[PlannedRun]:
        found = self._round_of(run_hash)
        return found.batches[run_hash] if found else []

    def plan_file(self, wildcards: Any) -> str:
        found = self._round_of(wildcards.hash)
        return str(found.path if found else rounds.PLANS)

    def priority(self, wildcards: Any) -> int:
        found = self._round_of(wildcards.hash)
        return found.priorities[wildcards.hash] if found else 0

    def megabytes(self, wildcards: Any) -> int:
        batch = self._batch(wildcards.hash)
        if not batch:
            return 0
        identity = batch[0].identity
        return job_megabytes(identity.state_bytes, identity.least_bytes, len(batch))

    def run_that_it_reads(self, wildcards: Any) -> list[str]:
        """A finished computation needs none."""
        found = self._round_of(wildcards.hash)
        if found is None:
            return []
        item = found.computations[wildcards.hash]
        if "run" not in item.subject or (item.directory / COMPUTATION_MANIFEST).exists():
            return []
        return found.declared([f"{item.subject['run']}/{MANIFEST}"])

    def unless_stamped(self, stamp: str) -> Callable[[Any], list[str]]:
        """Give a rule a new input while its stamp is missing, so that it runs for any output."""

        def inputs(wildcards: Any) -> list[str]:
            goal = next(iter(self._newest_first())).path.with_name("goal.json")
            return [str(goal)] if goal.exists() and not Path(stamp).exists() else []

        return inputs

    def round_that_makes(self, product: str) -> RoundGraph:
        for found in self._newest_first():
            if product in found.planned.products:
                return found
        raise UserError(f"{product} is in no plan. Use the target tune or publish.")

    def sources(self, product: str) -> list[str]:
        with exit_on_errors():
            found = self.round_that_makes(product)
        return found.declared(found.planned.products[product])
