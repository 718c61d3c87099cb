"""This module serves MLflow's UI, and keeps syncing so that running jobs show."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Thread

import numpy as np
import requests
from toolz import groupby

from rrm.analysis.results import Results
from rrm.analysis.standings import Standing
from rrm.config.errors import UserError
from rrm.tracking import rankings, store
from rrm.tracking.sync import Follower, rank_own, rank_published, sync, sync_published

HOST = "127.0.0.1"
SYNC_SECONDS = 5


def _add_published() -> None:
    try:
        added = sync_published()
        if added:
            print(f"{added:,} published runs were added.", flush=True)
    except UserError as error:
        print(error, file=sys.stderr)


def _is_served(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _answers(port: int) -> bool:
    try:
        return requests.get(f"http://{HOST}:{port}/health", timeout=5, proxies={"http": ""}).ok
    except requests.RequestException:
        return False


def _opening(own: list[Standing], published: list[Standing]) -> Standing | None:
    """Return one of the ranking to open on.

    That is the user's latest with published rivals, or else the published one whose methods differ
    most among those of the first agent.
    """
    by_ranking = groupby(lambda standing: standing.ranking, published)
    rivalled = [standing for standing in own if standing.ranking in by_ranking]
    if rivalled:
        return rivalled[-1]
    if not published:
        return own[-1] if own else None
    of_first_agent = [x for x in by_ranking.values() if x[0].agent == published[0].agent]
    return max(of_first_agent, key=lambda rivals: (len(rivals), _range_of_scores(rivals)))[0]


def _range_of_scores(rivals: list[Standing]) -> float:
    return float(np.nan_to_num(np.ptp([standing.scores()["score"] for standing in rivals])))


def _links(port: int, latest: Results | None) -> Iterator[str]:
    """Write the ranking that the first link shows, so that it is whole when that is printed."""
    client = store.open_client()

    def page(experiment: str) -> str:
        number = store.open_experiment(client, experiment)
        return f"http://{HOST}:{port}/#/experiments/{number}/runs?workflowType=machine_learning"

    published = rankings.published_standings()
    opening = _opening(rankings.own_standings(latest), published)
    if opening:
        rank_published([x for x in published if x.ranking == opening.ranking], are_all=False)
        view = f"{page(store.METHODS_EXPERIMENT)}&viewStateShareKey={rankings.view_of(opening)}"
        yield f"The methods on {opening.condition.setting}, ranked: {view}"
        yield "  The chart button overlays their mean curves. The menu above it has other tasks."
    yield f"Your runs: {page(store.EXPERIMENT)}"
    yield f"Published runs, which take minutes to load at first: {page(store.PUBLISHED_EXPERIMENT)}"


def _check_running(server: subprocess.Popen[bytes], seconds: float) -> None:
    with suppress(subprocess.TimeoutExpired):
        raise UserError(f"MLflow's server ended with status {server.wait(seconds)}.")


def serve(port: int, latest: Callable[[], Results | None]) -> None:
    uri = store.tracking_uri()
    if uri.startswith(("http:", "https:")):
        raise UserError("MLFLOW_TRACKING_URI names a server with a UI of its own. Use `rrm sync`.")
    if _is_served(port):
        raise UserError(f"--port: {port} is in use. Choose another.")
    print("MLflow is starting. Ctrl-C stops it.", flush=True)
    follower = Follower(latest)  # it makes the store, which the server then finds
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", uri, "--workers", "1"]
    command += ["--host", HOST, "--port", str(port)]
    # It has a group of its own, so that its workers can be stopped with it. Its log of requests
    # would bury the links.
    env = store.ENVIRONMENT | os.environ
    server = subprocess.Popen(command, env=env, process_group=0, stdout=subprocess.DEVNULL)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        results = latest()
        rank_own(results)
        links = list(_links(port, results))
        while not _answers(port):
            _check_running(server, 0.2)
        print(*links, sep="\n", flush=True)
        sync(latest=results)
        # Beside the server, since a first time takes minutes. If it is cut short, the next goes on.
        Thread(target=_add_published, daemon=True).start()
        while True:
            _check_running(server, SYNC_SECONDS)
            try:
                follower.step()
            except UserError as error:
                print(error, file=sys.stderr)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()
