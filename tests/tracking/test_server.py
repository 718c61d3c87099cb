"""A sync copes with a server that refuses, and with another process that syncs."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rrm.config.errors import UserError
from rrm.tracking import store
from rrm.tracking.sync import Follower, sync
from tests.baselines_on_disk import write_scores


@pytest.mark.parametrize(
    ("status", "attempts", "cure"), [(401, 1, "MLFLOW_TRACKING_TOKEN"), (429, 2, "too many")]
)
def test_a_refusal_is_named_and_only_a_passing_one_retried(
    study, monkeypatch, status, attempts, cure
):
    asked = []

    class Refuses(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Refuses) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
        with pytest.raises(UserError, match=cure):
            sync()
        server.shutdown()
    assert sum("experiments" in path for path in asked) == attempts


def test_a_server_that_never_answers_costs_one_time_out(study, monkeypatch):
    monkeypatch.setattr(store, "FIRST_ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(UserError, match=r"timed out.*Check that it is up"):
            sync()


def test_a_follower_neither_rescans_nor_doubles_what_another_has_written(study, monkeypatch):
    sync()
    follower = Follower(lambda: None)
    write_scores(study, study.untraced_plan(groups="exploration", methods="ppo"), {"ppo": 0.4})
    assert (sync(), follower.step()) == (1, 0)
    client = store.open_client()
    assert len(client.search_runs([store.open_experiment(client)])) == 1
    monkeypatch.delattr(type(client), "search_runs")
    assert follower.step() == 0
