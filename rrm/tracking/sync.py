"""A sync mirrors finished and running runs into MLflow. Doing it twice changes nothing."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from filelock import FileLock

from rrm.analysis.placements import Placement, placements
from rrm.analysis.results import Results
from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.records.hashing import digest
from rrm.records.run import CURVE, MANIFEST, WEIGHTS
from rrm.records.work import STATE
from rrm.tracking import entries, store
from rrm.tracking.entries import RECORD, Entry

HASH_TAG, SYNCED_TAG, PLACED_TAG = "rrm.hash", "rrm.synced", "rrm.placed"
MOST_METRICS = 800  # in one of MLflow's batches, which also has room for 100 params and 100 tags
PAGE = 200  # runs in one answer
CURES = {
    r"\b(401|403)\b|UNAUTHENTICATED|PERMISSION_DENIED": "It refused access. Set "
    "MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD",
    r"\b429\b": "It kept answering that there are too many requests. Try later, or raise "
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES",
    "": "Check that it is up",
}


def _metrics(values: Iterable[tuple[str, float | None, int]], timestamp: int) -> list[Any]:
    from mlflow.entities import Metric

    return [
        Metric(re.sub(r"[^\w./ -]", "_", name), float(f"{value:.7g}"), timestamp, step)
        for name, value, step in values
        if value is not None and math.isfinite(value)
    ]


def _tags(values: dict[str, Any]) -> list[Any]:
    from mlflow.entities import RunTag

    return [RunTag(key, str(value)) for key, value in values.items() if value not in (None, "")]


def _placed(placement: Placement) -> tuple[dict[str, str], list[tuple[str, float, int]]]:
    tags = placement.labels | {PLACED_TAG: digest([placement.labels, placement.measures])}
    return tags, [(name, value, 0) for name, value in placement.measures.items()]


class Mirror:
    def __init__(self, experiment: str = store.EXPERIMENT) -> None:
        store.check_answers()
        self.client = store.open_client()
        self.experiment = store.open_experiment(self.client, experiment)
        self.known: dict[str, Any] = {}
        self.fetch("")

    def fetch(self, query: str) -> None:
        from mlflow.entities import ViewType

        page = None
        while page is None or page.token:
            token = None if page is None else page.token
            page = self.client.search_runs(
                [self.experiment], query, ViewType.ALL, PAGE, page_token=token
            )
            for run in page:
                self._note(run)

    def _note(self, run: Any) -> None:
        """A request that was sent again, since its answer was lost, can leave an empty twin."""
        run_hash = run.data.tags.get(HASH_TAG)
        other = self.known.get(run_hash)
        if other is None or other.info.run_id == run.info.run_id or run_hash is None:
            self.known[run_hash] = run
            return
        kept, twin = sorted((other, run), key=lambda x: not x.data.params)
        self.known[run_hash] = kept
        if not twin.data.params and twin.info.lifecycle_stage != "deleted":
            self.client.delete_run(twin.info.run_id)

    def is_current(self, run_hash: str, version: str) -> bool:
        run = self.known.get(run_hash)
        if run is None:
            return False
        if run.info.lifecycle_stage == "deleted":  # someone chose to hide it
            return True
        local = store.tracking_uri() == store.LOCAL_URI
        if version == RECORD and local and not (store.ARTIFACTS / run.info.run_id).exists():
            return False
        return run.data.tags.get(SYNCED_TAG) == version

    def _write(self, entry: Entry) -> None:
        from mlflow.entities import Param

        record = entry.record
        client = self.client
        config = RunConfig.model_validate(record["config"])
        tags, measures = _placed(entry.placement) if entry.placement else ({}, [])
        tags |= {"task": config.task, "rung": str(config.rung), "method": config.method}
        if entry.directory:
            tags["rrm.directory"] = str(entry.directory)
            tags["mlflow.source.git.commit"] = record["provenance"]["commit"]
        run = self.known.get(record["hash"]) or client.create_run(
            self.experiment,
            start_time=int(1000 * record["started"]),
            tags={HASH_TAG: record["hash"]},
            run_name=f"{config.place}/{config.method}/{config.seed}-{record['hash'][:6]}",
        )
        self.known[record["hash"]] = run
        run_id = run.info.run_id
        # A point with the same timestamp is stored once, and with a new one twice.
        metrics = _metrics([*entry.values(), *measures], run.info.start_time)
        params = [Param(key, str(value)) for key, value in config.flat().items()]
        client.log_batch(run_id, metrics[:MOST_METRICS], params, _tags(tags))
        for first in range(MOST_METRICS, len(metrics), MOST_METRICS):
            client.log_batch(run_id, metrics[first : first + MOST_METRICS])
        if entry.directory:
            if entry.version == RECORD:
                for name in (MANIFEST, CURVE, WEIGHTS):
                    client.log_artifact(run_id, str(entry.directory / name))
            client.set_terminated(run_id, entry.status, int(1000 * record["finished"]))
        else:
            client.update_run(run_id, entry.status)
        client.set_tag(run_id, SYNCED_TAG, entry.version)  # last, so a broken sync is redone
        run.data.tags[SYNCED_TAG] = entry.version

    def write_all(self, changed: Iterable[Entry]) -> int:
        written = 0
        for entry in changed:
            self._write(entry)
            written += 1
        return written

    def place_all(self, latest: Results | None) -> None:
        """A run's record doesn't say which scale and panel it serves. The latest plan does."""
        if latest is not None:
            for placement in placements(latest):
                self._place(placement)

    def _place(self, placement: Placement) -> None:
        run = self.known.get(placement.run.hash)
        if not run or run.info.lifecycle_stage == "deleted":
            return
        tags, measures = _placed(placement)
        if run.data.tags.get(PLACED_TAG) != tags[PLACED_TAG]:
            metrics = _metrics(measures, time.time_ns() // 10**6)
            self.client.log_batch(run.info.run_id, metrics, tags=_tags(tags))
            run.data.tags[PLACED_TAG] = tags[PLACED_TAG]


@contextmanager
def _writing(lock: str) -> Iterator[None]:
    STATE.mkdir(exist_ok=True)
    uri = store.tracking_uri()
    with FileLock(STATE / lock):
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # MLflow passes on its database's and its client's own errors
            if uri == store.LOCAL_URI:
                cure = "`rrm sync --rebuild` makes a new one"
            else:
                cure = next(x for pattern, x in CURES.items() if re.search(pattern, str(error)))
            cause = " ".join(str(error).split())
            told = re.sub(r"//[^/@ ]*@", "//", f"{uri}: {cause}")[:400]  # without any password
            raise UserError(f"Can't update the MLflow store at {told}. {cure}.") from error


def sync(rebuild: bool = False, latest: Results | None = None) -> int:
    """Mirror the working directory's study, and return how many runs were added or changed."""
    with _writing("mlflow.lock"):  # parallel first writers crash on creating the schema
        if rebuild:
            if store.tracking_uri() != store.LOCAL_URI:
                raise UserError("--rebuild is for the local store. Unset MLFLOW_TRACKING_URI.")
            print(f"The old store is now in {store.retire_local_store()}.", file=sys.stderr)
        mirror = Mirror()
        written = mirror.write_all(entries.of_study(mirror.is_current))
        mirror.place_all(latest)
        return written


class Follower:
    """A follower keeps the store up to date, and asks it only about runs that changed on disk."""

    def __init__(self, latest: Callable[[], Results | None]) -> None:
        self.latest = latest
        with _writing("mlflow.lock"):
            self.mirror = Mirror()

    def _is_current(self, run_hash: str, version: str) -> bool:
        if not self.mirror.is_current(run_hash, version):  # another process may have written it
            self.mirror.fetch(f"tags.`{HASH_TAG}` = '{run_hash}'")
        return self.mirror.is_current(run_hash, version)

    def step(self) -> int:
        with _writing("mlflow.lock"):
            changed = list(entries.of_study(self._is_current))
            written = self.mirror.write_all(changed)
            if any(entry.directory for entry in changed):
                self.mirror.place_all(self.latest())
            return written


def sync_published() -> int:
    """Mirror the published runs into their own experiment. Call `sync` first, to make the store."""
    with _writing("mlflow-published.lock"):
        mirror = Mirror(store.PUBLISHED_EXPERIMENT)
        return mirror.write_all(entries.of_published(mirror.is_current))
