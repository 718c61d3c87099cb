"""Each fault is injected into real processes, and the same command must then finish the run."""

import json
import os
import re
import signal
import socket
import subprocess

import psutil
import pytest

from rrm.records.work import Work
from tests.studies_on_disk import Study, wait_for

STEPS = {"ppo": 40_000, "q-adaptive": 300_000, "sac-tru": 8_000}
OFTEN = {"RRM_CHECKPOINT_SECONDS": "0"}
ONE_RUN = ("--config", "groups=exploration", "methods=ppo")

BREAKS = """
import os
import signal
import sys

import jax.numpy as jnp

from rrm.bonuses.placebo import Placebo
from rrm.computations.base import Computation


class BreaksInTraining(Placebo):
    def init(self, key, sample):
        if "train" in sys.argv:
            raise RuntimeError("out of luck")
        return ()


class KilledInTraining(Placebo):
    def init(self, key, sample):
        if "train" in sys.argv:
            os.kill(os.getpid(), signal.SIGKILL)
        return jnp.zeros(3)


class NoTable(Computation):
    def compute(self):
        return {"answer": 42}
"""


def train(method):
    task = "tmaze" if method.startswith("q-") else "clock"
    return "rrm", "train", "--env", task, "--method", method, "--steps", STEPS[method]


def outputs(study):
    (run,) = study.runs()
    return [(run / name).read_bytes() for name in ("curve.csv", "weights.npz")]


def record(study):
    return json.loads((study.runs()[0] / "run.json").read_text())


def checkpoint(study):
    return next(study.root.glob(".rrm/work/*/checkpoint.npz"), None)


def text_if_any(log):
    try:
        return log.read_text()
    except FileNotFoundError:  # Snakemake deletes a job's old log, a moment before the job starts
        return ""


def once_checkpointed(study, *command):
    process = study.start(*command, **OFTEN)
    wait_for(lambda: checkpoint(study) or process.poll() is not None)
    assert process.poll() is None, process.communicate()[0]
    return process


def kill(process, number=signal.SIGKILL):
    os.killpg(process.pid, number)
    return process.communicate()[0]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    found = {}

    def of(method):
        if method not in found:
            study = Study.create(tmp_path_factory.mktemp("unbroken"))
            study.rrm(*train(method)[1:])
            found[method] = outputs(study)
        return found[method]

    return of


@pytest.fixture(scope="module")
def killed_once(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("killed"))
    kill(once_checkpointed(study, *train("ppo")))
    return study


@pytest.fixture
def killed(killed_once, tmp_path):
    """This study's one run was killed after a checkpoint."""
    return killed_once.copy_to(tmp_path)


def finish(study, method="ppo"):
    return study.rrm(*train(method)[1:])


@pytest.mark.parametrize("method", STEPS)
def test_a_killed_trainer_resumes_bit_for_bit(study, killed, unbroken, method):
    if method == "ppo":
        study = killed
    else:
        kill(once_checkpointed(study, *train(method)))
    assert "Resuming at step" in finish(study, method)
    assert outputs(study) == unbroken(method)
    assert checkpoint(study) is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "time-out"])
def test_a_signal_checkpoints_at_once(study, unbroken, number):
    process = study.start(*train("ppo"))
    wait_for(lambda: any(work.progress() for work in Work.all(study.root)))
    output = kill(process, number)
    assert "The same command continues" in output
    assert "Traceback" not in output
    finish(study)
    assert (outputs(study), record(study)["resumed"]) == (unbroken("ppo"), 1)


def test_a_damaged_checkpoint_is_named_and_the_run_redone(killed, unbroken):
    path = checkpoint(killed)
    path.write_bytes(path.read_bytes()[:5000])
    assert f"Damaged checkpoint: {path}" in finish(killed)
    assert outputs(killed) == unbroken("ppo")


def test_a_full_disk_keeps_the_last_checkpoint_and_leaves_no_half_record(killed, unbroken):
    saved = checkpoint(killed).read_bytes()
    # No file may grow past 4 blocks, which fails every write that matters as a full disk would.
    limited = ["sh", "-c", 'ulimit -f 4 && exec "$@"', "sh", *map(str, train("ppo"))]
    env = killed.env | OFTEN | {"PYTHONDONTWRITEBYTECODE": "1"}
    full = subprocess.run(limited, cwd=killed.root, env=env, capture_output=True, text=True)
    assert full.returncode == 1
    assert "File too large. Fix that" in full.stderr
    assert "Traceback" not in full.stderr
    assert (killed.runs(), checkpoint(killed).read_bytes()) == ([], saved)
    finish(killed)
    assert (outputs(killed), record(killed)["resumed"]) == (unbroken("ppo"), 1)


def test_ctrl_c_a_rival_a_kill_an_orphan_and_a_dead_mlflow_server_cost_no_result(study, unbroken):
    study.replace("ppo: {steps: 4096,", f"ppo: {{steps: {STEPS['ppo']},")
    (run,) = study.plan(groups="exploration", methods="ppo").runs
    command = ("snakemake", run.directory / "run.json", "--cores", "1", *ONE_RUN)
    kill(once_checkpointed(study, *command), signal.SIGINT)

    (log,) = study.root.glob(".rrm/logs/train/*/*/*.log")
    first = study.start(*command)
    wait_for(lambda: "Resuming at step" in text_if_any(log))
    orphans = psutil.Process(first.pid).children(recursive=True)
    for orphan in orphans:
        orphan.suspend()
    try:
        assert "already running" in study.run(*command, status=2)
        assert "running" in study.rrm("status").splitlines()[-2]
        # The kernel hangs up on processes that are stopped at the moment they become orphans.
        for orphan in orphans:
            orphan.resume()
        first.kill()
        first.wait()
        for orphan in orphans:
            orphan.suspend()
        with socket.create_server(("127.0.0.1", 0)) as ours:
            uri = f"http://127.0.0.1:{ours.getsockname()[1]}"
        second = study.start(*command, MLFLOW_TRACKING_URI=uri, RRM_SYNC="1")
        wait_for(lambda: "Waiting for it" in text_if_any(log))
    finally:
        for orphan in orphans:
            orphan.resume()
    output = second.communicate()[0]
    assert "MLflow was not updated" in output
    assert second.returncode == 0
    assert "Compiling" not in log.read_text()
    assert (outputs(study), record(study)["resumed"]) == (unbroken("ppo"), 1)


def test_failed_killed_and_diverged_runs_stop_no_other_and_are_reported(study):
    study.write("breaks.py", BREAKS)
    study.set("scales/smoke/computations/bonus-map", {"envs": []})
    study.set("methods/wild", {"agent": {"name": "ppo", "learning_rate": 1e30}})
    study.work(groups="exploration", methods="wild")
    study.set("methods/broken", {"agent": "ppo", "bonus": "breaks:BreaksInTraining"})
    study.set("methods/killed", {"agent": "ppo", "bonus": "breaks:KilledInTraining"})
    study.set("scales/smoke/computations/odd", "breaks:NoTable")
    output = study.snakemake("groups=exploration,odd", "methods=broken,killed,wild,ppo", status=1)
    page = (study.root / "report/smoke/index.html").read_text()
    assert [run.parent.name for run in study.runs()] == ["ppo", "wild"]
    assert "Partial report" in output
    assert "Killed by SIGKILL" in output
    assert "'answer' must be a DataFrame" in output
    assert "This report is partial" in page
    assert re.search(r"failed: .*RuntimeError at .*breaks.py:\d+: out of luck", page)
    assert "These runs diverged" in page
    assert "†" in (study.root / "report/smoke/ladders.html").read_text()
    status = " ".join(study.rrm("status").split())
    assert "all 1 1 0 2 0" in status
    assert "ran out of memory" in status


def test_a_run_that_is_finished_after_planning_is_not_repeated(study):
    (run,) = study.plan(groups="exploration", methods="ppo").runs
    study.rrm("train", "--env", "clock", "--method", "ppo")
    manifest = study.root / run.directory / "run.json"
    first = manifest.read_bytes()
    # Forcing the job starts it as if the run had been missing a moment before.
    output = study.run(
        "snakemake", run.directory / "run.json", "--force", "--no-hooks", "-c1", *ONE_RUN
    )
    assert "Training ppo" in output
    assert manifest.read_bytes() == first
