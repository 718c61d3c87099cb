"""Plans one invocation of the workflow, in Snakemake's main process."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
from filelock import FileLock, Timeout

from rrm.config import params as params_file
from rrm.config.errors import UserError, say
from rrm.identity.identities import Identities
from rrm.pipeline import derived
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.goals import goal_of
from rrm.pipeline.graph import Graph, RoundGraph
from rrm.pipeline.rounds import next_round, possible_records, records_of
from rrm.planning.claim_names import check_claims
from rrm.planning.grid import selection_of
from rrm.planning.lint import lint
from rrm.records import published, rounds
from rrm.records.files import DamagedError
from rrm.records.plan import Workers
from rrm.records.rounds import Goal
from rrm.records.run import MANIFEST, read_run
from rrm.records.work import STATE, set_damaged_aside
from rrm.tracking import dvc_copy
from rrm.training import runtime

_lock = FileLock(STATE / "workflow.lock")  # held until the process ends


def _take_lock() -> None:
    try:
        _lock.acquire(timeout=1)
    except Timeout:
        raise UserError(
            "The workflow is already running in this folder. Let it end, or stop it. "
            "`rrm status` shows how far it is."
        ) from None
    # With our lock free, Snakemake's own can only be left over from a kill. Its notes on
    # unfinished outputs would only have it delete whole ones: ours appear by rename.
    for leftover in (".snakemake/locks", ".snakemake/incomplete"):
        shutil.rmtree(leftover, ignore_errors=True)


class Invocation(Graph):
    """A dry run writes nothing but the records that `dvc pull` has brought."""

    def __init__(self, config: Mapping[str, Any], dry_run: bool, workers: Workers) -> None:
        super().__init__()
        runtime.collect_less_garbage()
        jax.config.update("jax_platforms", "cpu")  # the GPUs are for the jobs
        self.selection, self.dry_run, self.workers = dict(config), dry_run, workers
        self.params = self._load_params()
        self._refuse_aliases_in_experiments()
        lint(self.params)
        check_claims(self.params)
        if not dry_run:
            _take_lock()
        self._identities = Identities(self.root)
        self._target: str | None = None
        # The report's path and stamps are outputs, which Snakemake needs before it names a target.
        self.goal = goal_of("all", self.params, self.selection, self._identities)
        self.page = str(derived.report_page(self.goal.plan))
        self.summary_stamp, self.report_stamp = map(str, derived.stamps(self.root, self.goal.plan))

    def _load_params(self) -> params_file.Params:
        """A comparison brings its own entries, and needs no params.yaml."""
        entries = selection_of(self.selection).entries
        if entries is None:
            return params_file.load(self.root / "params.yaml")
        return params_file.with_entries(
            params_file.nearest(), json.loads(Path(entries).read_bytes())
        )

    def _refuse_aliases_in_experiments(self) -> None:
        lines = ", ".join(map(str, self.params.file.shared))
        if lines and "DVC_EXP_NAME" in os.environ:
            raise UserError(
                f"Aliases repeat what params.yaml has on lines {lines}. `dvc exp run -S` ignores "
                "a change there, or makes it in every copy. Write the copies out."
            )

    def _set_damaged_aside(self) -> bool:
        """Return whether any record that the goal could need is damaged."""
        damaged = False
        manifests = [self.root / x for x in dict.fromkeys(possible_records(self.root, self.goal))]
        if self.goal.target == "publish":
            manifests += published.manifests(self.root)
        for manifest in filter(Path.exists, manifests):
            try:
                if manifest.name == MANIFEST:
                    read_run(manifest.parent)
                else:
                    published.read_manifest(manifest)
            except DamagedError as error:
                damaged = True
                if self.dry_run:
                    say(f"Damaged record: {error}. A real run will redo it.")
                else:
                    set_damaged_aside(self.root, manifest.parent, error)
        return damaged

    def _check_stamps(self, first: RoundGraph, damaged: bool) -> None:
        stamps = [Path(self.summary_stamp), Path(self.report_stamp)]
        stale = [stamp for stamp in stamps if not derived.is_whole(stamp)]
        for stamp in stale:
            if stamp.exists():
                say(f"A file in {stamp.parents[1]} is missing or altered, and needs rebuilding.")
        if not first.planned.is_last:  # the new records may call for other seeds than the old did
            stale = stamps
        if not self.dry_run:
            for stamp in stale:
                stamp.unlink(missing_ok=True)
        finished = all(Path(manifest).exists() for manifest in records_of(first.planned.plan))
        if finished and not stale and not damaged:
            say(f"The report is up to date: {self.root / self.page}")

    def _begin(self, target: str) -> None:
        """Plan a target's first round."""
        self._target = target
        if target != "all":
            self.goal = goal_of(target, self.params, self.selection, self._identities)
        self.goal = replace(self.goal, plan=replace(self.goal.plan, workers=self.workers))
        dvc_copy.take_missing(possible_records(self.root, self.goal))
        damaged = self._set_damaged_aside()
        first = RoundGraph(self.goal.round_path(0), next_round(self.root, self.goal))
        self._rounds[first.path] = first
        if target == "all":
            self._check_stamps(first, damaged)
        if not self.dry_run:
            shutil.rmtree(rounds.PLANS, ignore_errors=True)
            rounds.save(self.goal.path, self.goal)
            rounds.save(first.path, first.planned)

    def goal_for(self, target: str) -> Goal:
        with exit_on_errors():
            if self._target is None:
                self._begin(target)
            if target != self._target:
                raise UserError(f"Run {self._target} and {target} in turn: each has its own plan.")
        return self.goal

    def round(self, target: str, number: int) -> RoundGraph:
        return self._load(self.goal_for(target).round_path(number))

    def _newest_first(self) -> Iterable[RoundGraph]:
        self.goal_for(self._target or "all")  # a file may be the target
        return reversed(self._rounds.values())

    @property
    def latest(self) -> RoundGraph:
        return next(iter(self._newest_first()))
