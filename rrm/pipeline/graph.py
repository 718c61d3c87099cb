"""Gives the Snakefile's rules the paths that they connect, one round after another."""

import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from rrm.config.errors import UserError
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.populations import priorities
from rrm.records import rounds
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import PlannedRun
from rrm.records.rounds import Round
from rrm.records.run import MANIFEST
from rrm.training.capacity import job_megabytes

JOB = [sys.executable, "-P", "-m", "rrm.pipeline.jobs"]
CLI = [sys.executable, "-P", "-m", "rrm.cli"]
MOST_COPIED_BYTES = 32 * 2**30  # a job with less memory than its runs' states has narrower turns


class RoundGraph:
    """These are one round's jobs."""

    def __init__(self, path: Path, planned: Round) -> None:
        self.path, self.planned = path, planned
        self.runs = {run.hash: run for run in planned.plan.distinct_runs}
        self.computations = {item.hash: item for item in planned.plan.computations}
        self._jobs = [[self.runs[run_hash] for run_hash in job] for job in planned.jobs]
        self.job_of = {run.hash: job for job in self._jobs for run in job}
        # A job trains its runs in order, and declares only the last one.
        self._last_of_job = {
            str(run.directory / MANIFEST): str(job[-1].directory / MANIFEST)
            for job in self._jobs
            for run in job
        }

    @cached_property
    def priorities(self) -> dict[str, int]:
        return priorities(self.planned.plan, self._jobs)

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
            if record_hash in x.runs or record_hash in x.computations
        )
        return next(having, None)

    def _job(self, run_hash: str) -> list[PlannedRun]:
        found = self._round_of(run_hash)
        return found.job_of.get(run_hash, [found.runs[run_hash]]) if found else []

    def training_message(self, wildcards: Any) -> str:
        hashes = [run.hash for run in self._job(wildcards.hash)] or [wildcards.hash]
        count = hashes.index(wildcards.hash) + 1
        return f"{count} runs" if count > 1 else f"seed {wildcards.seed}"

    def plan_file(self, wildcards: Any) -> str:
        found = self._round_of(wildcards.hash)
        return str(found.path if found else rounds.PLANS)

    def priority(self, wildcards: Any) -> int:
        found = self._round_of(wildcards.hash)
        return found.priorities.get(wildcards.hash, 0) if found else 0

    def megabytes(self, wildcards: Any) -> int:
        """Runs in turn need the memory of one. A GPU's are all copied to the host to be saved."""
        job = self._job(wildcards.hash)
        found = self._round_of(wildcards.hash)
        if found is None:
            return 0
        identity = job[0].identity
        on_gpu = found.planned.plan.workers.gpus and identity.uses_gpu
        at_once = (
            min(len(job), MOST_COPIED_BYTES // max(identity.state_bytes, 1) + 1) if on_gpu else 1
        )
        return job_megabytes(identity.state_bytes, identity.least_bytes, at_once)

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
