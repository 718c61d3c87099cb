"""A run in progress shows in MLflow, and becomes the finished run without doubling."""

import socket
import sqlite3
import urllib.request
from contextlib import closing, suppress

from rrm.records.work import Work
from tests.baselines_on_disk import publish_scores
from tests.records_on_disk import write_example
from tests.studies_on_disk import wait_for

CURVE = [{"step": 1024, "return": 0.123456789}, {"step": 4096, "return": 0.5}]
# The published runs arrive meanwhile, in an experiment of their own.
OURS = """SELECT run_uuid, status FROM runs JOIN experiments USING (experiment_id)
WHERE experiments.name = 'rrm'"""
STATUS = f"SELECT status FROM ({OURS})"
PUBLISHED = """SELECT status FROM runs JOIN experiments USING (experiment_id)
WHERE experiments.name = 'rrm-published'"""


def query(sql):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect("file:mlflow.db?mode=ro", uri=True)) as db,
    ):
        return db.execute(sql).fetchall()


def report_progress(work, run):
    live = {"hash": run.hash, "started": 1.0, "config": run.config.model_dump(), "steps": 1024}
    work.report(live | {"curve": CURVE[:1], "train_seconds": 10.0, "compile_seconds": 1.0})


def test_the_ui_serves_and_follows_a_run_to_its_end(study):
    # Without a published run of its own, the study would mirror the package's thousands.
    publish_scores(study, {"ppo": 0.2}, seeds=1)
    run = study.untraced_plan().runs[0]
    work = Work.of(study.root, run.hash)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def serving():
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200

    ui = study.start("rrm", "ui", "--port", port)
    try:
        with work.lock():
            report_progress(work, run)
            wait_for(lambda: query(STATUS) == [("RUNNING",)] and serving())
            write_example(study.root / run.directory, CURVE, {}, run.config)
        wait_for(lambda: query(STATUS) == [("FINISHED",)])
        wait_for(lambda: query(PUBLISHED) == [("FINISHED",)])
    finally:
        ui.terminate()
        ui.communicate()
    steps = query(f"SELECT step FROM metrics NATURAL JOIN ({OURS}) WHERE key = 'return' ORDER BY 1")
    assert steps == [(1024,), (4096,)]
    assert not serving()
