"""Mirrors run directories, and runs in progress, into MLflow. Doing it twice changes nothing."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.planning.plan import RUNS
from rrm.records.run import CURVE, MANIFEST, SCORES, WEIGHTS, Curve, read_run, run_directories
from rrm.records.work import STATE, Work
from rrm.tracking import store

HASH_TAG, SYNCED_TAG = "rrm.hash", "rrm.synced"
MOST_METRICS = 1000  # in one of MLflow's batches


@dataclass(frozen=True)
class Entry:
    """A run as MLflow should show it."""

    record: dict[str, Any]
    curve: Curve
    status: str
    directory: Path | None = None  # once it is finished

    @property
    def version(self) -> str:
        return "record" if self.directory else f"{self.status}:{len(self.curve)}"


def _metric_name(name: str) -> str:
    return re.sub(r"[^\w./ -]", "_", name)


def _values(entry: Entry) -> Iterator[tuple[str, float | None, int]]:
    for row in entry.curve:
        yield from (
            (name, value, int(row["step"])) for name, value in row.items() if name != "step"
        )
    if entry.directory:
        record = entry.record
        # At step 0, the UI draws these as bars instead of as curves of one point.
        yield from ((f"final_{name}", record["final"].get(name), 0) for name in SCORES)
        yield from ((name, record[name], 0) for name in ("compile_seconds", "train_seconds"))


class Mirror:
    def __init__(self) -> None:
        self.client = store.open_client()
        self.experiment = store.open_experiment(self.client)
        self.known: dict[str, Any] = {}
        from mlflow.entities import ViewType

        page = None
        while page is None or page.token:
            token = None if page is None else page.token
            page = self.client.search_runs([self.experiment], "", ViewType.ALL, page_token=token)
            self.known |= {run.data.tags.get(HASH_TAG): run for run in page}

    def is_current(self, run_hash: str, version: str) -> bool:
        run = self.known.get(run_hash)
        if run is None:
            return False
        if run.info.lifecycle_stage == "deleted":  # someone chose to hide it
            return True
        local = store.tracking_uri() == store.LOCAL_URI
        if version == "record" and local and not (store.ARTIFACTS / run.info.run_id).exists():
            return False
        return run.data.tags.get(SYNCED_TAG) == version

    def _entries(self) -> Iterator[Entry]:
        finished = set()
        for directory in run_directories(RUNS):
            run_hash = directory.name.partition("-")[2]
            finished.add(run_hash)
            try:
                if not self.is_current(run_hash, "record"):
                    run = read_run(directory)
                    yield Entry(
                        run.record, run.curve(), "FAILED" if run.diverged else "FINISHED", directory
                    )
            except UserError as error:
                print(f"Left out of MLflow: {error}.", file=sys.stderr)
        for work in Work.all(Path()):
            if work.directory.name not in finished and (progress := work.progress()):
                status = "RUNNING" if work.running() else "FAILED" if work.failure() else "KILLED"
                yield Entry(progress, progress["curve"], status)

    def _write(self, entry: Entry) -> None:
        from mlflow.entities import Metric, Param

        record, client = entry.record, self.client
        config = RunConfig.model_validate(record["config"])
        task = config.task + f"-rung-{config.rung}" * bool(config.rung)
        run = self.known.get(record["hash"]) or client.create_run(
            self.experiment,
            start_time=int(1000 * record["started"]),
            tags={HASH_TAG: record["hash"]},
            run_name=f"{task}/{config.method}/{config.seed}-{record['hash'][:6]}",
        )
        self.known[record["hash"]], run_id = run, run.info.run_id
        # A point with the same timestamp is stored once, and with a new one twice.
        metrics = [
            Metric(_metric_name(name), float(f"{value:.7g}"), run.info.start_time, step)
            for name, value, step in _values(entry)
            if value is not None and math.isfinite(value)
        ]
        client.log_batch(run_id, params=[Param(k, str(v)) for k, v in config.flat().items()])
        for first in range(0, len(metrics), MOST_METRICS):
            client.log_batch(run_id, metrics[first : first + MOST_METRICS])
        if entry.directory:
            for name in (MANIFEST, CURVE, WEIGHTS):
                client.log_artifact(run_id, str(entry.directory / name))
            client.set_tag(run_id, "rrm.directory", str(entry.directory))
            if commit := record["provenance"]["commit"]:
                client.set_tag(run_id, "mlflow.source.git.commit", commit)
            client.set_terminated(run_id, entry.status, int(1000 * record["finished"]))
        else:
            client.update_run(run_id, entry.status)
        client.set_tag(run_id, SYNCED_TAG, entry.version)  # last, so a broken sync is redone

    def update(self) -> int:
        written = 0
        for entry in self._entries():
            if not self.is_current(entry.record["hash"], entry.version):
                self._write(entry)
                written += 1
        return written


def sync(rebuild: bool = False) -> int:
    """Mirror the working directory's study. Returns how many runs were added or changed."""
    STATE.mkdir(exist_ok=True)
    uri = store.tracking_uri()
    with FileLock(STATE / "mlflow.lock"):  # parallel first writers crash on creating the schema
        if rebuild:
            if uri != store.LOCAL_URI:
                raise UserError("--rebuild is for the local store. Unset MLFLOW_TRACKING_URI.")
            print(f"The old store is now in {store.retire_local_store()}.", file=sys.stderr)
        try:
            return Mirror().update()
        except Exception as error:  # MLflow passes on its database's and its client's own errors
            cure = (
                "`rrm sync --rebuild` makes a new one"
                if uri == store.LOCAL_URI
                else "Check that it is up"
            )
            cause = " ".join(str(error).split())[:300]
            place = re.sub(r"//[^/@]*@", "//", uri)  # without any password
            raise UserError(
                f"Can't update the MLflow store at {place}: {cause}. {cure}."
            ) from error
