"""This module locates and opens MLflow's store. Paths are from the study's folder."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rrm.records.work import STATE

DATABASE = Path("mlflow.db")
ARTIFACTS = Path("mlartifacts")
# Relative, because a URI can't hold every character that an absolute path may have.
LOCAL_URI = f"sqlite:///{DATABASE}"
EXPERIMENT, PUBLISHED_EXPERIMENT, METHODS_EXPERIMENT = "rrm", "rrm-published", "rrm-methods"
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    # About a minute in all, which outlasts a restart or a rate limit's window.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "6",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "60",
}
FIRST_ANSWER_SECONDS = 10
# Without this tag, the UI opens on its view for language-model traces.
KIND = "mlflow.experimentKind", "custom_model_development"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or LOCAL_URI


def check_answers() -> None:
    """Raise unless a server gives some answer.

    Retries are for a server that is there, and would make a dead one cost minutes.
    """
    uri = tracking_uri()
    if uri.startswith(("http:", "https:")):
        import requests

        with suppress(requests.exceptions.SSLError):  # MLflow has its own certificate settings
            requests.get(f"{uri.rstrip('/')}/health", timeout=FIRST_ANSWER_SECONDS)


def open_client() -> Any:
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    return MlflowClient(tracking_uri())


def open_experiment(client: Any, name: str = EXPERIMENT) -> str:
    location = ARTIFACTS.absolute().as_uri() if tracking_uri() == LOCAL_URI else None
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name, location, dict([KIND]))
    if experiment.lifecycle_stage == "deleted":  # it would block its own name
        client.restore_experiment(experiment.experiment_id)
    if location and experiment.artifact_location != location:
        _relocate(experiment.experiment_id, location)
    return experiment.experiment_id


def check_takes_writes(client: Any, experiment_id: str) -> None:
    client.set_experiment_tag(experiment_id, *KIND)


def _relocate(experiment_id: str, location: str) -> None:
    """The study has moved. MLflow stores absolute paths, and has no call to change them."""
    with closing(sqlite3.connect(DATABASE)) as database, database:
        for change in (
            "experiments SET artifact_location = ?",
            "runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts'",
        ):
            database.execute(f"UPDATE {change} WHERE experiment_id = ?", (location, experiment_id))


def retire_local_store() -> Path:
    """Move the index aside, with any notes that people made in it."""
    kept = STATE / "old-mlflow" / str(time.time_ns())
    kept.mkdir(parents=True)
    for path in (ARTIFACTS, *Path().glob(f"{DATABASE}*")):
        if path.exists():
            path.rename(kept / path.name)
    return kept
