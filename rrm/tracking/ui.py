"""This module serves MLflow's UI, and keeps syncing so that running jobs show."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from rrm.analysis.results import Results
from rrm.config.errors import UserError
from rrm.tracking import store
from rrm.tracking.sync import Follower, sync, sync_published

HOST = "127.0.0.1"
SYNC_SECONDS = 5


def _add_published() -> None:
    try:
        added = sync_published()
        if added:
            print(f"{added:,} published runs were added.", flush=True)
    except UserError as error:
        print(error, file=sys.stderr)


def serve(port: int, latest: Callable[[], Results | None]) -> None:
    uri = store.tracking_uri()
    if uri.startswith(("http:", "https:")):
        raise UserError("MLFLOW_TRACKING_URI names a server with a UI of its own. Use `rrm sync`.")
    with socket.socket() as probe:
        if probe.connect_ex((HOST, port)) == 0:
            raise UserError(f"--port: {port} is in use. Choose another.")
    sync(latest=latest())
    follower = Follower(latest)
    client = store.open_client()
    names = {"Your runs": store.EXPERIMENT, "Published runs": store.PUBLISHED_EXPERIMENT}
    experiments = {label: store.open_experiment(client, name) for label, name in names.items()}
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", uri, "--workers", "1"]
    command += ["--host", HOST, "--port", str(port)]
    # A group of its own, so that its workers can be stopped with it.
    server = subprocess.Popen(command, env=store.ENVIRONMENT | os.environ, process_group=0)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("MLflow is starting. Ctrl-C stops it.")
    for label, experiment in experiments.items():
        page = f"http://{HOST}:{port}/#/experiments/{experiment}/runs?workflowType=machine_learning"
        print(f"{label}: {page}", flush=True)
    # Beside the server, since a first time takes minutes. If it is cut short, the next goes on.
    Thread(target=_add_published, daemon=True).start()
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                raise UserError(f"MLflow's server ended with status {server.wait(SYNC_SECONDS)}.")
            try:
                follower.step()
            except UserError as error:
                print(error, file=sys.stderr)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()
