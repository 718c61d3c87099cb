"""Each fault is injected into real processes, and the same command must then finish the run."""

import json
import os
import signal
import socket
import subprocess

import psutil
import pytest

from rrm.pipeline.goals import goal_of
from rrm.records.work import Work
from tests.studies_on_disk import Study, wait_for

STEPS = {"ppo": 150_000, "q-adaptive": 2_000_000, "sac-tru": 30_000}
OFTEN = {"RRM_CHECKPOINT_SECONDS": "0"}
ONE_RUN = ("--config", "groups=exploration", "methods=ppo")

BREAKS = """
import sys

import jax

from rrm.bonuses.placebo import Placebo
from rrm.computations.base import Computation


class BreaksInTraining(Placebo):
    def init(self, key, sample):
        jax.debug.print("starting")  # this can't be exported, so the job traces it again
        if "train" in sys.argv:
            raise RuntimeError("out of luck")
        return ()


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
            study.run(*train(method))
            found[method] = outputs(study)
        return found[method]

    return of


@pytest.fixture
def slow(study):
    """A study whose one run lasts long enough to be interrupted."""
    study.replace("ppo: {steps: 4096,", f"ppo: {{steps: {STEPS['ppo']},")
    return study


@pytest.mark.parametrize("method", STEPS)
@pytest.mark.one_in(3)
def test_a_killed_trainer_resumes_bit_for_bit(study, unbroken, method):
    kill(once_checkpointed(study, *train(method)))
    assert "Resuming at step" in study.run(*train(method))
    assert outputs(study) == unbroken(method)
    assert checkpoint(study) is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "time-out"])
@pytest.mark.one_in(2)
def test_a_signal_checkpoints_at_once(study, unbroken, number):
    process = study.start(*train("ppo"))
    wait_for(lambda: any(work.progress() for work in Work.all(study.root)))
    output = kill(process, number)
    assert "The same command continues" in output
    assert "Traceback" not in output
    study.run(*train("ppo"))
    assert (outputs(study), record(study)["resumed"]) == (unbroken("ppo"), 1)


def test_a_damaged_checkpoint_is_named_and_the_run_redone(study, unbroken):
    kill(once_checkpointed(study, *train("ppo")))
    path = checkpoint(study)
    path.write_bytes(path.read_bytes()[:5000])
    assert f"Damaged checkpoint: {path}" in study.run(*train("ppo"))
    assert outputs(study) == unbroken("ppo")


def test_a_full_disk_keeps_the_last_checkpoint_and_leaves_no_half_record(study, unbroken):
    unbroken("ppo")
    kill(once_checkpointed(study, *train("ppo")))
    saved = checkpoint(study).read_bytes()
    # No file may grow past 4 blocks, which fails every write that matters as a full disk would.
    limited = ["sh", "-c", 'ulimit -f 4 && exec "$@"', "sh", *map(str, train("ppo"))]
    full = subprocess.run(limited, env=study.env | OFTEN, capture_output=True, text=True)
    assert full.returncode == 1
    assert "File too large. Fix that" in full.stderr
    assert "Traceback" not in full.stderr
    assert (study.runs(), checkpoint(study).read_bytes()) == ([], saved)
    study.run(*train("ppo"))
    assert (outputs(study), record(study)["resumed"]) == (unbroken("ppo"), 1)


def test_two_trainers_of_one_run_train_it_once(study, unbroken):
    first = once_checkpointed(study, *train("ppo"))
    first.send_signal(signal.SIGSTOP)
    second = study.start(*train("ppo"))
    assert "Waiting for it" in second.stdout.readline()
    first.send_signal(signal.SIGCONT)
    assert "Compiling" not in second.communicate()[0]
    assert (first.wait(), second.wait(), outputs(study)) == (0, 0, unbroken("ppo"))


@pytest.mark.thorough
def test_a_killed_snakemake_its_orphan_and_a_rival(slow, unbroken):
    command = ("snakemake", "--cores", "1", *ONE_RUN)
    first = once_checkpointed(slow, *command)
    orphans = psutil.Process(first.pid).children(recursive=True)
    for orphan in orphans:
        orphan.suspend()
    try:
        assert "already running" in slow.run(*command, status=2)
        assert "running" in slow.run("rrm", "status").splitlines()[-2]
        # The kernel hangs up on processes that are stopped at the moment they become orphans.
        for orphan in orphans:
            orphan.resume()
        first.kill()
        first.wait()
        for orphan in orphans:
            orphan.suspend()
        (log,) = slow.root.glob(".rrm/logs/train/*/*/*.log")
        second = slow.start(*command)
        wait_for(lambda: "Waiting for it" in text_if_any(log))
    finally:
        for orphan in orphans:
            orphan.resume()
    assert "Report:" in second.communicate()[0]
    assert (outputs(slow), record(slow)["resumed"]) == (unbroken("ppo"), 0)


@pytest.mark.thorough
def test_a_killed_trainer_under_a_live_snakemake_is_failed_with_its_signal(slow):
    workflow = once_checkpointed(slow, "snakemake", "--cores", "1", *ONE_RUN)
    for child in psutil.Process(workflow.pid).children(recursive=True):
        if "train" in child.cmdline():
            child.kill()
    assert "Killed by SIGKILL" in workflow.communicate()[0]
    status = " ".join(slow.run("rrm", "status").split())
    assert "all 0 0 0 1 0" in status and "ran out of memory" in status


@pytest.mark.thorough
def test_ctrl_c_of_snakemake_and_a_dead_mlflow_server_cost_no_result(slow, unbroken):
    kill(once_checkpointed(slow, "snakemake", "--cores", "1", *ONE_RUN), signal.SIGINT)
    with socket.create_server(("127.0.0.1", 0)) as silent:  # accepts, and never answers
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        output = slow.snakemake(*ONE_RUN[1:], MLFLOW_TRACKING_URI=uri, RRM_SYNC="1")
    assert "MLflow was not updated" in output
    assert "Report:" in output
    assert (outputs(slow), record(slow)["resumed"]) == (unbroken("ppo"), 1)


def test_a_failed_and_a_diverged_run_stop_no_other_and_are_reported(study):
    study.set("methods/wild", {"agent": {"name": "ppo", "learning_rate": 1e30}})
    study.set("methods/broken", {"agent": "ppo", "bonus": "breaks:BreaksInTraining"})
    (study.root / "breaks.py").write_text(BREAKS)
    study.set("scales/smoke/computations/odd", "breaks:NoTable")
    output = study.snakemake("groups=exploration,odd", "methods=ppo,wild,broken", status=1)
    page = (study.root / "report/smoke/index.html").read_text()
    assert [run.parent.name for run in study.runs()] == ["ppo", "wild"]
    assert "Partial report" in output
    assert "'answer' must be a DataFrame" in output
    assert "This report is partial" in page
    assert "failed: RuntimeError: out of luck" in page
    assert "These runs diverged" in page
    assert "†" in page
    assert "all 1 1 0 1 0" in " ".join(study.run("rrm", "status").split())


@pytest.mark.thorough
def test_a_queued_job_refuses_new_behaviour_and_goes_on_after_a_harmless_edit(study):
    goal = goal_of("all", study.params(), {"groups": "exploration", "methods": "ppo"})
    goal.save(study.root)
    job = ("python", "-m", "rrm.pipeline.jobs", "train", goal.plan.runs[0].hash, 0)
    study.with_own_source().replace("HEAD_VARIANCE = ", "HEAD_VARIANCE = 2 * ", "rrm/agents/ppo.py")
    assert "changed after this job was planned" in study.run(*job, status=2)
    assert study.runs() == []
    study.replace("HEAD_VARIANCE = 2 * ", "HEAD_VARIANCE: float = ", "rrm/agents/ppo.py")
    study.run(*job)
    assert len(study.runs()) == 1


def test_a_run_that_is_finished_after_planning_is_not_repeated(study):
    (run,) = study.plan(groups="exploration", methods="ppo").runs
    study.run("rrm", "train", "--env", "clock", "--method", "ppo")
    manifest = study.root / run.directory / "run.json"
    first = manifest.read_bytes()
    # Forcing the job starts it as if the run had been missing a moment before.
    output = study.run(
        "snakemake", run.directory / "run.json", "--force", "--no-hooks", "-c1", *ONE_RUN
    )
    assert "Training ppo" in output
    assert manifest.read_bytes() == first
