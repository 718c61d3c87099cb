"""One invocation of the workflow: what the Snakefile asks, and what happens around the jobs."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rrm.config import params as params_file
from rrm.config import registry
from rrm.config.capacity import check_fits, host_memory
from rrm.config.choices import choices_file
from rrm.config.errors import UserError
from rrm.config.grid import make_plan
from rrm.config.inspector import Inspector
from rrm.config.plan import Plan, digest_of
from rrm.pipeline import derived
from rrm.pipeline.damage import find_damaged, set_aside
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.goals import TUNED, goal_of, manifests, whole_scale
from rrm.pipeline.jobs import refuse_stale
from rrm.records import files
from rrm.records.published import PUBLISHED_REPORT, write_index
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
        self.cli = [sys.executable, "-P", "-m", "rrm.cli"]
        self.target: str | None = None
        self.products: dict[str, list[str]] = {}
        self._dry_run = workflow.output_settings.dryrun
        with exit_on_errors():
            self.params = params_file.load(self.root / "params.yaml")
            self.plan = make_plan(self.params, self.selection)
            self.summary_stamp, self.report_stamp = derived.stamps(self.root, self.plan)
            self.report_page = derived.report_directory(self.plan) / "index.html"
            self.records = manifests(self.plan.distinct_runs)
            self.records += [str(c.directory / STUDY_MANIFEST) for c in self.plan.computations]
            self._index(self.plan if workflow.is_main_process else self._with_tuning())
            if workflow.is_main_process and not self._dry_run:
                self._take_lock()

    def needs(self, target: str) -> Callable[[Any], list[str]]:
        """A target rule's input function. Snakemake names its target only by calling it."""

        def inputs(wildcards: Any) -> list[str]:
            if self.target != target:
                with exit_on_errors():
                    self._aim_at(target)
            return self._everything() if target == "all" else list(self.products)

        return inputs

    def _everything(self) -> list[str]:
        summary = [derived.SUMMARY / name for name in ("metrics.json", "curves.csv")]
        outputs = [self.summary_stamp, self.report_stamp, self.report_page, *summary]
        return [*self.records, *map(str, outputs)]

    def _with_tuning(self) -> Plan:
        """A cluster's job is not told which target it is for."""
        with suppress(UserError):
            trials = goal_of("tune", self.params, self.selection).plan.runs
            return replace(self.plan, runs=self.plan.runs + trials)
        return self.plan

    def _index(self, plan: Plan) -> None:
        self._runs = {run.hash: run for run in plan.runs}
        self._computations = {item.hash: item for item in plan.computations}
        self._batches = {digest_of(batch): batch for batch in plan.batches}
        self._batch_of = {run.hash: name for name, runs in self._batches.items() for run in runs}
        self._priorities = plan.priorities

    def _aim_at(self, target: str) -> None:
        if self.target is not None:
            raise UserError(f"Run {self.target} and {target} in turn: each has its own plan.")
        self.target = target
        if target != "all":
            goal = goal_of(target, self.params, self.selection)
            self.plan, self.products = goal.plan, goal.products
            self._index(self.plan)
        for directory, error in find_damaged(self.root, self.plan):
            if self._dry_run:
                _say(f"Damaged record: {error}. A real run will redo it.")
            else:
                set_aside(self.root, directory, error)
        if not self._dry_run:
            asked = {"format": files.FORMAT, "target": target, "config": self.selection}
            files.write_json(self.root / INVOCATION, asked)
            if target == "publish":
                write_index(self.root, whole_scale(self.params, self.selection))
        if target == "all" and all(Path(file).exists() for file in self._everything()):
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
        for markers in (BATCHES, TUNED):
            shutil.rmtree(self.root / markers, ignore_errors=True)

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

    def computation_input(self, wildcards: Any) -> list[str]:
        """The run whose weights it reads, unless it is finished."""
        item = self._computations.get(wildcards.hash)
        if item is None or "run" not in item.options or (item.directory / STUDY_MANIFEST).exists():
            return []
        return [f"{item.options['run']}/{MANIFEST}"]

    def selection_json(self, wildcards: Any) -> str:
        return json.dumps(self.selection)

    def priority(self, wildcards: Any) -> int:
        return self._priorities.get(wildcards.hash, 0)

    def batch_priority(self, wildcards: Any) -> int:
        batch = self._batches.get(wildcards.batch, [])
        return max((self._priorities[run.hash] for run in batch), default=0)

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
        if subprocess.run([*self.cli, "sync"], check=False).returncode:
            _say("MLflow was not updated. The results are whole; `rrm sync` tries again.")

    def succeeded(self) -> None:
        self._sync()
        label, path = {
            "all": ("Report", self.report_page),
            "tune": ("Choices", choices_file(self.plan.scale)),
            "publish": ("Report", PUBLISHED_REPORT / "index.html"),
        }[self.target or "all"]
        if path.exists():
            _say(f"\n{label}: {self.root / path}")

    def _partial_report(self) -> None:
        """Snakemake skips what follows a failed job, so report on what there is."""
        from rrm.analysis.results import Results
        from rrm.report.page import write_report

        with suppress(OSError):
            derived.remove_stamps(self.report_stamp.parent)
        try:
            write_report(Results(self.root, self.plan), self.root / self.report_page.parent)
        except Exception as error:
            _say(f"No partial report could be written: {error!r}")
        else:
            _say(f"\nPartial report: {self.root / self.report_page}")

    def failed(self) -> None:
        self._sync()
        for run in self._runs.values():
            if failure := Work.of(self.root, run.hash).failure():
                _say(f"Failed: {run.directory}: {failure.splitlines()[0]}")
        if self.target == "all":
            self._partial_report()
        _say(f"Logs are in {STATE / 'logs'}. The same command tries what is missing again.")
