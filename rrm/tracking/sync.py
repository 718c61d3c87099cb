"""A sync mirrors finished and running runs into MLflow. Doing it twice changes nothing."""

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from rrm.analysis.placements import Placement, placements
from rrm.analysis.results import Results
from rrm.config.errors import UserError, say
from rrm.config.run import RunConfig
from rrm.records.hashing import digest
from rrm.records.run import CURVE, MANIFEST, WEIGHTS
from rrm.records.work import STATE
from rrm.tracking import entries, store
from rrm.tracking.entries import RECORD, Entry
from rrm.tracking.text import LONGEST_NAME, safe_key, safe_value

HASH_TAG, SYNCED_TAG, PLACED_TAG = "rrm.hash", "rrm.synced", "rrm.placed"
PANEL_PREFIX = "panel."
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
        Metric(safe_key(name), float(f"{value:.7g}"), timestamp, step)
        for name, value, step in values
        if value is not None and math.isfinite(value)
    ]


def _safe(values: dict[str, Any]) -> dict[str, str]:
    return {safe_key(key): safe_value(value) for key, value in values.items()}


def _cause(error: object) -> str:
    """Return it on one line, without any password."""
    return re.sub(r"//[^/@ ]*@", "//", " ".join(str(error).split()))[:400]


def _placed(placement: Placement) -> tuple[dict[str, str], list[tuple[str, float, int]]]:
    tags = placement.labels | {PLACED_TAG: digest([placement.labels, placement.measures])}
    return tags, [(name, value, 0) for name, value in placement.measures.items()]


class Mirror:
    def __init__(self, experiment: str = store.EXPERIMENT) -> None:
        store.check_answers()
        self.client = store.open_client()
        self.experiment = store.open_experiment(self.client, experiment)
        self.known: dict[str, Any] = {}
        self._left_out: set[Path] = set()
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

    @contextmanager
    def alone(self, directory: Path) -> Iterator[None]:
        """Name a run that fails, and go on. Only a fault of the store itself stops a sync."""
        try:
            yield
        except Exception as error:
            store.check_takes_writes(self.client, self.experiment)
            if directory not in self._left_out:  # a follower tries again every few seconds
                self._left_out.add(directory)
                say(f"Left out of MLflow: {directory}: {_cause(error).rstrip('.')}.")

    def _open_run(self, record: dict[str, Any], name: str, params: dict[str, str]) -> Any:
        """Return MLflow's run for a record, which is a new one if its params have changed.

        They do when a stopped run resumes under another row's name, and MLflow can't edit them.
        """
        run_hash = record["hash"]
        old = self.known.get(run_hash)
        if old and old.data.params.items() <= params.items():
            return old
        tags = {HASH_TAG: run_hash}
        if old:  # people's notes are tags, and move to the new run
            dropped = (SYNCED_TAG, PLACED_TAG, "mlflow.runName")
            tags |= {key: x for key, x in old.data.tags.items() if key not in dropped}
            self.client.delete_tag(old.info.run_id, HASH_TAG)
            self.client.delete_run(old.info.run_id)
        started = int(1000 * record["started"])
        self.known[run_hash] = self.client.create_run(self.experiment, started, tags, name)
        return self.known[run_hash]

    def _tag(self, run: Any, values: dict[str, Any]) -> None:
        from mlflow.entities import RunTag

        tags = _safe({key: x for key, x in values.items() if x not in (None, "")})
        self.client.log_batch(run.info.run_id, tags=[RunTag(*tag) for tag in tags.items()])
        run.data.tags.update(tags)

    def _write(self, entry: Entry) -> None:
        from mlflow.entities import Param

        record, client = entry.record, self.client
        config = RunConfig.model_validate(record["config"])
        params = _safe(config.flat())
        name = f"{config.place}/{config.method}/{config.seed}-{record['hash'][:6]}"
        run = self._open_run(record, safe_value(name, LONGEST_NAME), params)
        run_id = run.info.run_id
        tags, measures = _placed(entry.placement) if entry.placement else ({}, [])
        tags |= {"task": config.task, "rung": str(config.rung), "method": config.method}
        # A point with the same timestamp is stored once, and with a new one twice.
        metrics = _metrics([*entry.values(), *measures], run.info.start_time)
        client.log_batch(run_id, metrics, [Param(*param) for param in params.items()])
        run.data.params.update(params)
        if entry.finished:
            tags["rrm.directory"] = str(entry.directory)
            tags["mlflow.source.git.commit"] = record["provenance"]["commit"]
            if entry.version == RECORD:
                for file in (MANIFEST, CURVE, WEIGHTS):
                    client.log_artifact(run_id, str(entry.directory / file))
            client.set_terminated(run_id, entry.status, int(1000 * record["finished"]))
        else:
            client.update_run(run_id, entry.status)
        self._tag(run, tags | {SYNCED_TAG: entry.version})  # last, so a broken sync is redone

    def write_all(self, changed: Iterable[Entry]) -> int:
        written = 0
        for entry in changed:
            with self.alone(entry.directory):
                self._write(entry)
                written += 1
        return written

    def place_all(self, latest: Results | None) -> None:
        """A run's record doesn't say which scale and panel it serves. The latest plan does."""
        if latest is not None:
            for placement in placements(latest):
                with self.alone(placement.run.directory):
                    self._place(placement)

    def _place(self, placement: Placement) -> None:
        run = self.known.get(placement.run.hash)
        if not run or run.info.lifecycle_stage == "deleted":
            return
        tags, measures = _placed(placement)
        if run.data.tags.get(PLACED_TAG) == tags[PLACED_TAG]:
            return
        holding = {safe_key(key) for key, x in tags.items() if x}
        for key in run.data.tags.keys() - holding:
            if key in tags or key.startswith(PANEL_PREFIX):  # it is from an earlier plan
                self.client.delete_tag(run.info.run_id, key)
                del run.data.tags[key]
        self.client.log_batch(run.info.run_id, _metrics(measures, time.time_ns() // 10**6))
        self._tag(run, tags)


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
            told = _cause(f"{uri}: {error}")
            raise UserError(f"Can't update the MLflow store at {told}. {cure}.") from error


def sync(rebuild: bool = False, latest: Results | None = None) -> int:
    """Mirror the working directory's study, and return how many runs were added or changed."""
    with _writing("mlflow.lock"):  # parallel first writers crash on creating the schema
        if rebuild:
            if store.tracking_uri() != store.LOCAL_URI:
                raise UserError("--rebuild is for the local store. Unset MLFLOW_TRACKING_URI.")
            say(f"The old store is now in {store.retire_local_store()}.")
        mirror = Mirror()
        written = mirror.write_all(entries.of_study(mirror.is_current, mirror.alone))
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
            self.mirror.known.pop(run_hash, None)
            self.mirror.fetch(f"tags.`{HASH_TAG}` = '{run_hash}'")
        return self.mirror.is_current(run_hash, version)

    def step(self) -> int:
        with _writing("mlflow.lock"):
            changed = list(entries.of_study(self._is_current, self.mirror.alone))
            written = self.mirror.write_all(changed)
            if any(entry.finished for entry in changed):
                self.mirror.place_all(self.latest())
            return written


def sync_published() -> int:
    """Mirror the published runs into their own experiment. Call `sync` first, to make the store."""
    with _writing("mlflow-published.lock"):
        mirror = Mirror(store.PUBLISHED_EXPERIMENT)
        return mirror.write_all(entries.of_published(mirror.is_current, mirror.alone))
