"""Syncs to a real MLflow server that limits its rate, and is killed and restarted on the way.

    ./run python -m tests.mlflow_server [RUNS]

Every run must arrive once, and whole. The default of 5,000 takes too long for CI.
"""

import itertools
import multiprocessing
import os
import socket
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.builders import make_config
from tests.records_on_disk import write_example
from tests.studies_on_disk import Study, wait_for

REFUSED = 50  # one request in this many
CURVE = [{"step": step, "return": step / 10} for step in range(1, 6)]


def serve(folder, port):
    """MLflow's own application, behind a rate limit."""
    os.environ["_MLFLOW_SERVER_FILE_STORE"] = f"sqlite:///{folder}/server.db"
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = "mlflow-artifacts:/"
    os.environ["_MLFLOW_SERVER_ARTIFACT_DESTINATION"] = f"{folder}/artifacts"
    os.environ["_MLFLOW_SERVER_SERVE_ARTIFACTS"] = "true"
    from mlflow.server import app
    from werkzeug.serving import run_simple

    requests = itertools.count(1)
    sys.stderr = (folder / "server.log").open("a", buffering=1)

    @app.before_request
    def limit():
        return None if next(requests) % REFUSED else ("Too many requests", 429)

    run_simple("127.0.0.1", port, app)


def start_server(folder, port):
    server = multiprocessing.get_context("spawn").Process(
        target=serve, args=(folder, port), daemon=True
    )
    server.start()

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    wait_for(listening)
    return server


def main(folder, runs):
    study = Study.create(folder / "study")
    config = make_config("clock", "ppo")
    for seed in range(runs):
        directory = study.root / f"results/runs/clock/ppo/{seed}-{seed:016x}"
        write_example(directory, CURVE, {"return": 0.5}, config.seeded(seed))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    study.env["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{port}"

    server, started = start_server(folder, port), time.monotonic()
    sync = study.start("rrm", "sync")
    wait_for(lambda: len(list(folder.glob("artifacts/*/*"))) > min(200, runs // 2))
    server.kill()
    server.join()
    start_server(folder, port)
    output = sync.communicate()[0]
    assert sync.returncode == 0, output
    print(f"{output.strip()} That took {time.monotonic() - started:.0f} s.")

    with closing(sqlite3.connect(folder / "server.db")) as database:
        started, again = time.monotonic(), study.run("rrm", "sync")
        live = "FROM runs WHERE lifecycle_stage = 'active'"
        statuses = database.execute(f"SELECT status, count(*) {live} GROUP BY status").fetchall()
        (points,) = database.execute("SELECT count(*) FROM metrics WHERE key = 'return'").fetchone()
    print(f"{again.strip()} That took {time.monotonic() - started:.0f} s.")
    refusals = (folder / "server.log").read_text().count('" 429 ')
    assert refusals > 0
    assert statuses == [("FINISHED", runs)], statuses
    assert points == runs * len(CURVE), points
    assert len(list(folder.glob("artifacts/*/*/artifacts/*"))) == 3 * runs
    print(f"All {runs:,} runs arrived once, through a restart and {refusals:,} refusals.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), int(sys.argv[1]) if sys.argv[1:] else 5000)
