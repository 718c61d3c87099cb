"""Serves MLflow's UI, and keeps syncing so that running jobs show."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

from rrm.config.errors import UserError
from rrm.tracking import store
from rrm.tracking.sync import sync

HOST = "127.0.0.1"
SYNC_SECONDS = 5


def serve(port: int) -> None:
    uri = store.tracking_uri()
    if uri.startswith(("http:", "https:")):
        raise UserError("MLFLOW_TRACKING_URI names a server with a UI of its own. Use `rrm sync`.")
    with socket.socket() as probe:
        if probe.connect_ex((HOST, port)) == 0:
            raise UserError(f"--port: {port} is in use. Choose another.")
    sync()
    experiment = store.open_experiment(store.open_client())
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", uri, "--workers", "1"]
    command += ["--host", HOST, "--port", str(port)]
    # A group of its own, so that its workers can be stopped with it.
    server = subprocess.Popen(command, env=store.ENVIRONMENT | os.environ, process_group=0)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    page = f"http://{HOST}:{port}/#/experiments/{experiment}/runs?workflowType=machine_learning"
    print(f"MLflow is starting. Ctrl-C stops it.\n{page}", flush=True)
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                raise UserError(f"MLflow's server ended with status {server.wait(SYNC_SECONDS)}.")
            try:
                sync()
            except UserError as error:
                print(error, file=sys.stderr)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()
