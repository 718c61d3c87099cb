"""The paths that the Snakefile's rules connect. Nothing here writes a file."""

import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from rrm.config import params as params_file
from rrm.config.errors import UserError
from rrm.pipeline import derived
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.goals import Goal, goal_of, manifests
from rrm.pipeline.resources import megabytes
from rrm.planning.claim_names import check_claims
from rrm.planning.identity import Identities
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import PlannedRun

JOB = [sys.executable, "-P", "-m", "rrm.pipeline.jobs"]
CLI = [sys.executable, "-P", "-m", "rrm.cli"]


class Graph:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        """`config` and `workflow` are the Snakefile's globals of those names."""
        self.root, self.workflow = Path.cwd(), workflow
        with exit_on_errors():
            if workflow.is_main_process:
                self.params = params_file.load(self.root / "params.yaml")
                check_claims(self.params)
                self.all = goal_of("all", self.params, dict(config))
            else:  # a cluster's job, which reads the Snakefile again
                self.all = Goal.load(self.root)
            self.scale, self.page = self.all.plan.scale, str(derived.report_page(self.all.plan))
            self.summary_stamp, self.report_stamp = derived.stamps(self.root, self.all.plan)

    @cached_property
    def goal(self) -> Goal:
        """That of the target, which Snakemake names only once it has read the Snakefile."""
        targets = sorted({"all", "tune", "publish"} & set(self.workflow.dag_settings.targets))
        with exit_on_errors():
            if len(targets) > 1:
                raise UserError(f"Run {' and '.join(targets)} in turn: each has its own plan.")
            if targets in ([], ["all"]) or not self.workflow.is_main_process:
                return self.all
            if getattr(self.workflow.execution_settings, "no_hooks", False):
                raise UserError(
                    f"{targets[0]} hands its plan to the jobs in a hook. Drop --no-hooks."
                )
            return goal_of(targets[0], self.params, self.all.selection)

    @cached_property
    def _priorities(self) -> dict[str, int]:
        return self.goal.plan.priorities

    def priority(self, wildcards: Any) -> int:
        return self._priorities.get(wildcards.hash, 0)

    @cached_property
    def _batches(self) -> dict[str, list[PlannedRun]]:
        return {run.hash: batch for batch in self.goal.plan.batches for run in batch}

    @cached_property
    def _identities(self) -> Identities:
        return Identities(self.root)

    def megabytes(self, wildcards: Any) -> int:
        """A run that is in no plan is one that is already stored."""
        batch = self._batches.get(wildcards.hash)
        return megabytes(self._identities, batch[0].config, len(batch)) if batch else 0

    @cached_property
    def _leads(self) -> dict[str, str]:
        """A job trains the missing seeds of a batch in order, and declares only the last one."""
        missing = (
            [x for x in manifests(y) if not Path(x).exists()] for y in self.goal.plan.batches
        )
        return {manifest: batch[-1] for batch in missing for manifest in batch}

    def _declared(self, records: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self._leads.get(record, record) for record in records))

    def runs(self, wildcards: Any = None) -> list[str]:
        return self._declared(manifests(self.all.plan.runs))

    def computations(self, wildcards: Any = None) -> list[str]:
        return [str(item.directory / COMPUTATION_MANIFEST) for item in self.all.plan.computations]

    def products(self, wildcards: Any = None) -> list[str]:
        """The sweeps to choose from, or the records to publish, and any runs of earlier rounds."""
        return [*self.goal.products, *self._declared(manifests(self.goal.plan.runs))]

    def sources(self, product: str) -> list[str]:
        return self._declared(self.goal.products[product])

    def run_that_it_reads(self, wildcards: Any) -> list[str]:
        """A finished computation needs none."""
        items = (item for item in self.goal.plan.computations if item.hash == wildcards.hash)
        unfinished = (x for x in items if not (x.directory / COMPUTATION_MANIFEST).exists())
        return self._declared(
            f"{x.subject['run']}/run.json" for x in unfinished if "run" in x.subject
        )
