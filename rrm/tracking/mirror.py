"""A mirror writes entries into one of MLflow's experiments. Doing it twice changes nothing."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rrm.analysis.placements import Placement, placements
from rrm.analysis.results import Results
from rrm.config.errors import say
from rrm.tracking import store
from rrm.tracking.entries import PLACED_TAG, RECORD, Entry, Point, placed
from rrm.tracking.text import LONGEST_NAME, safe_key, safe_value

HASH_TAG, SYNCED_TAG = "rrm.hash", "rrm.synced"
PANEL_PREFIX = "panel."
PAGE = 200  # runs in one answer


def _metrics(values: Iterable[Point], timestamp: int) -> list[Any]:
    from mlflow.entities import Metric

    return [
        Metric(safe_key(name), float(f"{value:.7g}"), timestamp, step)
        for name, value, step in values
        if value is not None and math.isfinite(value)
    ]


def _safe(values: dict[str, Any]) -> dict[str, str]:
    return {safe_key(key): safe_value(value) for key, value in values.items()}


def cause_of(error: object) -> str:
    """Return it on one line, without any password."""
    return re.sub(r"//[^/@ ]*@", "//", " ".join(str(error).split()))[:400]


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

    def version_of(self, key: str) -> str | None:
        return self.known[key].data.tags.get(SYNCED_TAG) if key in self.known else None

    def is_current(self, run_hash: str, version: str) -> bool:
        run = self.known.get(run_hash)
        if run is None:
            return False
        if run.info.lifecycle_stage == "deleted":  # someone chose to hide it
            return True
        local = store.tracking_uri() == store.LOCAL_URI
        if version == RECORD and local and not (store.ARTIFACTS / run.info.run_id).exists():
            return False
        return self.version_of(run_hash) == version

    @contextmanager
    def alone(self, directory: Path) -> Iterator[None]:
        """Name a run that fails, and go on. Only a fault of the store itself stops a sync."""
        try:
            yield
        except Exception as error:
            store.check_takes_writes(self.client, self.experiment)
            if directory not in self._left_out:  # a follower tries again every few seconds
                self._left_out.add(directory)
                say(f"Left out of MLflow: {directory}: {cause_of(error).rstrip('.')}.")

    def remove(self, key: str) -> None:
        """Without its key, it doesn't count as one that someone chose to hide."""
        run = self.known.pop(key)
        if run.info.lifecycle_stage != "deleted":
            self.client.delete_tag(run.info.run_id, HASH_TAG)
            self.client.delete_run(run.info.run_id)

    def _open_run(self, entry: Entry, params: dict[str, str]) -> Any:
        """Return MLflow's run for an entry, which is a new one if its params have changed.

        They do when a stopped run resumes under another row's name, and MLflow can't edit them.
        """
        old = self.known.get(entry.key)
        if old and old.data.params.items() <= params.items():
            return old
        tags = {HASH_TAG: entry.key}
        if old:  # people's notes are tags, and move to the new run
            dropped = (SYNCED_TAG, PLACED_TAG, "mlflow.runName")
            tags |= {key: x for key, x in old.data.tags.items() if key not in dropped}
            self.remove(entry.key)
        name, started = safe_value(entry.name, LONGEST_NAME), int(1000 * entry.started)
        self.known[entry.key] = self.client.create_run(self.experiment, started, tags, name)
        return self.known[entry.key]

    def _tag(self, run: Any, values: dict[str, Any]) -> None:
        from mlflow.entities import RunTag

        tags = _safe({key: x for key, x in values.items() if x not in (None, "")})
        self.client.log_batch(run.info.run_id, tags=[RunTag(*tag) for tag in tags.items()])
        run.data.tags.update(tags)

    def _write(self, entry: Entry) -> None:
        from mlflow.entities import Param

        client, params = self.client, _safe(entry.params)
        run = self._open_run(entry, params)
        run_id = run.info.run_id
        # A point with the same timestamp is stored once, and with a new one twice.
        metrics = _metrics(entry.values, run.info.start_time)
        client.log_batch(run_id, metrics, [Param(*param) for param in params.items()])
        run.data.params.update(params)
        for file in entry.files:
            client.log_artifact(run_id, str(file))
        if entry.finished is None:
            client.update_run(run_id, entry.status)
        else:
            client.set_terminated(run_id, entry.status, int(1000 * entry.finished))
        self._tag(run, entry.tags | {SYNCED_TAG: entry.version})  # last, so a broken sync is redone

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
        tags, measures = placed(placement)
        if run.data.tags.get(PLACED_TAG) == tags[PLACED_TAG]:
            return
        holding = {safe_key(key) for key, x in tags.items() if x}
        for key in run.data.tags.keys() - holding:
            if key in tags or key.startswith(PANEL_PREFIX):  # it is from an earlier plan
                self.client.delete_tag(run.info.run_id, key)
                del run.data.tags[key]
        self.client.log_batch(run.info.run_id, _metrics(measures, time.time_ns() // 10**6))
        self._tag(run, tags)
