"""A sync brings MLflow up to date with a study, or with the published runs."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock

from rrm.analysis.results import Results
from rrm.analysis.standings import Standing
from rrm.config.errors import UserError, say
from rrm.records.work import STATE
from rrm.tracking import entries, rankings, store
from rrm.tracking.mirror import HASH_TAG, Mirror, cause_of
from rrm.tracking.rankings import Rankings

CURES = {
    r"\b(401|403)\b|UNAUTHENTICATED|PERMISSION_DENIED": "It refused access. Set "
    "MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD",
    r"\b429\b": "It kept answering that there are too many requests. Try later, or raise "
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES",
    "": "Check that it is up",
}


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
            told = cause_of(f"{uri}: {error}")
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
    rank_own(latest)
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
            latest = self.latest() if any(entry.finished for entry in changed) else None
            self.mirror.place_all(latest)
        rank_own(latest)
        return written


def rank_own(latest: Results | None) -> None:
    if latest is not None:
        with _writing("mlflow.lock"):
            Rankings().add(rankings.own_standings(latest), rankings.YOURS)


def rank_published(found: list[Standing], are_all: bool = True) -> None:
    with _writing("mlflow-published.lock"):
        ranked = Rankings()
        if are_all:
            ranked.keep_only_published(found)
        ranked.add(found, rankings.PUBLISHED)


def sync_published() -> int:
    """Mirror the published runs into their own experiment. Call `sync` first, to make the store."""
    rank_published(rankings.published_standings())
    with _writing("mlflow-published.lock"):
        mirror = Mirror(store.PUBLISHED_EXPERIMENT)
        return mirror.write_all(entries.of_published(mirror.is_current, mirror.alone))
