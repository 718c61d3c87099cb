"""One invocation of the workflow: what the Snakefile asks, and what happens around the jobs."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rrm.config import params as params_file
from rrm.config import registry
from rrm.config.capacity import check_fits, host_memory
from rrm.config.errors import UserError
from rrm.config.grid import make_plan
from rrm.config.identity import digest
from rrm.config.inspector import Inspector
from rrm.pipeline import derived
from rrm.pipeline.damage import find_damaged, set_aside
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.jobs import refuse_stale
from rrm.records import files
from rrm.records.run import MANIFEST
from rrm.records.study import STUDY_MANIFEST
from rrm.records.work import INVOCATION, STATE, Work

BATCHES = STATE / "batches"


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Invocation:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        """`config` and `workflow` are the Snakefile's globals of those names."""
        self.root = Path.cwd()
        self.selection = dict(config)
        self.job = [sys.executable, "-P", "-m", "rrm.pipeline.jobs"]
        with exit_on_errors():
            self.plan = make_plan(params_file.load(self.root / "params.yaml"), self.selection)
            self.summary_stamp, self.report_stamp = derived.stamps(self.root, self.plan)
            self.report_page = derived.report_directory(self.plan) / "index.html"
            self._runs = {run.hash: run for run in self.plan.runs}
            self._computations = {item.hash: item for item in self.plan.computations}
            self.records = [str(run.directory / MANIFEST) for run in self._runs.values()]
            self.records += [str(c.directory / STUDY_MANIFEST) for c in self.plan.computations]
            self._batches = {
                digest([run.hash for run in batch]): batch for batch in self.plan.batches
            }
            self._batch_of = {
                run.hash: name for name, runs in self._batches.items() for run in runs
            }
            if workflow.is_main_process:
                self._prepare(dry_run=workflow.output_settings.dryrun)

    def _prepare(self, dry_run: bool) -> None:
        if not dry_run:
            self._take_lock()
        for directory, error in find_damaged(self.root, self.plan):
            if dry_run:
                _say(f"Damaged record: {error}. A real run will redo it.")
            else:
                set_aside(self.root, directory, error)
        if all(map(Path.exists, [self.report_stamp, self.report_page, *map(Path, self.records)])):
            _say(f"The report is up to date: {self.root / self.report_page}")

    def _take_lock(self) -> None:
        (self.root / STATE).mkdir(exist_ok=True)
        self._lock = FileLock(self.root / STATE / "workflow.lock")
        try:
            self._lock.acquire(timeout=1)
        except Timeout:
            raise UserError(
                "The workflow is already running in this folder. Let it end, or stop it. "
                "`rrm status` shows how far it is."
            ) from None
        # With our lock free, Snakemake's own can only be left over from a kill. Its notes on
        # unfinished outputs would only have it delete whole ones: ours appear by rename.
        for leftover in ("locks", "incomplete"):
            shutil.rmtree(self.root / ".snakemake" / leftover, ignore_errors=True)
        shutil.rmtree(self.root / BATCHES, ignore_errors=True)
        files.write_json(self.root / INVOCATION, {"format": files.FORMAT, "config": self.selection})

    def run_config(self, wildcards: Any) -> str:
        if wildcards.hash not in self._runs:
            refuse_stale(wildcards.hash, "another")
        return self._runs[wildcards.hash].config.model_dump_json()

    def batch_marker(self, wildcards: Any) -> list[str]:
        """A finished run depends on nothing, so that its batch can't make it run again."""
        if (self._runs[wildcards.hash].directory / MANIFEST).exists():
            return []
        return [str(BATCHES / self._batch_of[wildcards.hash])]

    def batch_arguments(self, wildcards: Any) -> list[str]:
        if wildcards.batch not in self._batches:
            refuse_stale(wildcards.batch, "another")
        runs = self._batches[wildcards.batch]
        return [runs[0].config.model_dump_json(), json.dumps({r.config.seed: r.hash for r in runs})]

    def computation_options(self, wildcards: Any) -> str:
        if wildcards.hash not in self._computations:
            refuse_stale(wildcards.hash, "another")
        return json.dumps(self._computations[wildcards.hash].options)

    def selection_json(self, wildcards: Any) -> str:
        return json.dumps(self.selection)

    @staticmethod
    def priority(wildcards: Any) -> int:
        """First seeds go first, so that later ones find their program compiled."""
        return int(wildcards.seed == "0")

    @staticmethod
    def gpus(wildcards: Any, resources: Any) -> int:
        return resources.get("gpu") or 0

    def starting(self, workflow: Any) -> None:
        """Where jobs run on this machine, refuse replays that can't fit before any job starts."""
        if not workflow.local_exec:
            return
        inspector = Inspector(self.root)
        configs = (r.config for r in self._runs.values() if not (r.directory / MANIFEST).exists())
        with exit_on_errors():
            for config in configs:
                if capacity := config.agent.get("capacity"):
                    options = dict(config.env)
                    facts = inspector.check(
                        registry.find("env", options.pop("name")), options
                    ).facts
                    assert facts is not None
                    check_fits(config, capacity * facts.observation_bytes, host_memory())

    def _sync(self) -> None:
        # A process of its own, so that nothing MLflow does can fail the workflow.
        if subprocess.run([sys.executable, "-P", "-m", "rrm.cli", "sync"], check=False).returncode:
            _say("MLflow was not updated. The results are whole; `rrm sync` tries again.")

    def succeeded(self) -> None:
        self._sync()
        if self.report_page.exists():
            _say(f"\nReport: {self.root / self.report_page}")

    def failed(self) -> None:
        """Snakemake skips what follows a failed job, so report on what there is."""
        from rrm.analysis.results import Results
        from rrm.report.page import write_report

        self._sync()
        with suppress(OSError):
            derived.remove_stamps(self.report_stamp.parent)
        for run in self._runs.values():
            if failure := Work.of(self.root, run.hash).failure():
                _say(f"Failed: {run.directory}: {failure.splitlines()[0]}")
        try:
            write_report(Results(self.root, self.plan), self.root / self.report_page.parent)
        except Exception as error:
            _say(f"No partial report could be written: {error!r}")
        else:
            _say(f"\nPartial report: {self.root / self.report_page}")
        _say(f"Logs are in {STATE / 'logs'}. The same command tries what is missing again.")
