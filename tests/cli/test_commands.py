import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import rrm
from rrm.config.errors import UserError
from rrm.pipeline.scaffold import create_study
from rrm.pipeline.single import configure
from rrm.records.run import read_run
from rrm.training.storage import load_weights
from rrm.training.trainer import Trainer
from tests.acting import behaviour
from tests.builders import finish
from tests.processes import trace_once


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method rnd-tur", "--method: unknown method 'rnd-tur'. Did you mean 'rnd-tru'?"),
        ("--set agent.widht=3", "--set agent.widht: unknown key. Did you mean 'width'?"),
        ("--set agnt.width=3", "--set agnt.width: unknown key. Did you mean 'agent.width'?"),
        ("--set agent.width", "write key=value"),
        ("--set env.slip=2", "--set env.slip: should be less than or equal to 1, not 2."),
        ("--set stack.size=2", "--set stack.size: this method has no stack."),
        ("--steps 0", "--steps: should be greater than or equal to 1"),
        ("--rung 5", "--rung: clock has rungs 0 to 4."),
        ("--seed -1", "--seed: should be a whole number from 0"),
        ("--scale huge", "--scale: unknown scale 'huge'."),
        (
            "--env gymnax:Cartpole",
            "gymnax has no environment 'Cartpole'. Did you mean 'CartPole-v1'?",
        ),
        ("--device gpu", "A GPU was asked for, and none is visible."),
        ("--method sac --set agent.capacity=1e11", "lower agent.capacity"),
    ],
)
def test_bad_input_gets_one_message_and_trains_nothing(study, arguments, message):
    command = ["train", "--env", "clock", "--method", "ppo", *arguments.split()]
    run = partial(study.run, "rrm") if "--device" in arguments else study.rrm
    (line,) = run(*command, status=2, CUDA_VISIBLE_DEVICES="").splitlines()
    assert message in line
    assert not (study.root / "results").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "  clock:\n",
            "  clock:\n    evn: {}\n",
            "envs.clock.evn: unknown key. Did you mean 'env'?",
        ),
        ("capacity: 2048", "capacity: 1e11", "lower agent.capacity"),
    ],
)
def test_the_workflow_stops_at_bad_input_without_a_traceback(study, old, new, message):
    study.replace(old, new)
    output = study.snakemake("groups=exploration", "methods=sac-tru", status=2)
    assert message in output
    assert "Traceback" not in output
    assert not (study.root / "results").exists()


def test_the_gpu_profile_never_falls_back_to_the_cpu(study):
    (run,) = study.plan(groups="exploration", methods="ppo").runs
    command = ("snakemake", run.directory / "run.json", "-c1", "--profile", "profiles/gpu")
    selection = ("--no-hooks", "--config", "groups=exploration", "methods=ppo")
    study.run(*command, *selection, status=1, CUDA_VISIBLE_DEVICES="")
    assert "A GPU was asked for" in study.rrm("status")
    assert study.runs() == []


def test_list_shows_names_and_options(study):
    assert "sac-oracle" in study.rrm("list")
    assert "agent.gae_lambda 0.95 λ of generalised" in " ".join(study.rrm("list", "ppo").split())


def test_a_dry_run_shows_each_setting_with_its_line_and_trains_nothing(study):
    arguments = "--env clock --method rnd-tru --set agent.epochs=3 --dry-run"
    rows = [line.split() for line in study.rrm("train", *arguments.split()).splitlines()]
    shown = {row[0]: row[1:] for row in rows if row}
    lines = (study.root / "params.yaml").read_text().splitlines()
    line = 1 + lines.index("      clock: {env: {horizon: 6, modulus: 3}}")
    assert shown["env.horizon"][:2] == ["6", f"params.yaml:{line}:"]
    assert shown["agent.epochs"] == ["3", "--set", "agent.epochs"]
    assert shown["env.slip"] == ["0.1", "default"]
    assert "tuning/standard.json" in shown["bonus.scale"][1]
    assert not (study.root / "results").exists()


def test_train_from_python_anywhere_and_never_over_another_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = {"scale": "smoke", "steps": 1e3, "set": {"optimise": "none"}, "out": "mine"}
    run = rrm.train("Clock", "PPO", seed=3, **arguments)
    assert (run.record["steps"], run.config.seed, run.config.optimise) == (1024, 3, "none")
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    assert rrm.train("clock", "ppo", seed=3, **arguments).record == run.record
    with pytest.raises(UserError, match="holds another run"):
        rrm.train("clock", "ppo", seed=4, **arguments)


def test_train_and_the_workflow_agree_on_a_run(study):
    (planned,) = study.plan(groups="exploration", methods="rnd-tru").runs
    assert configure("clock", "rnd-tru") == planned.config


def test_init_overwrites_nothing(study):
    (study.root / "params.yaml").write_text("mine")
    with pytest.raises(UserError, match="Nothing was changed"):
        create_study(study.root)
    assert (study.root / "params.yaml").read_text() == "mine"


@pytest.mark.parametrize("method", ["rnd-tru", "sac-tru"])
def test_reloaded_weights_act_the_same_with_fewer_environments(study, method):
    run = rrm.train("pointmaze", method, steps=1024, set={"agent.standardise_obs": True})
    original = Trainer(run.config, trace_once(run.config)[1])
    original.start()
    expected = behaviour(finish(original), original.experiment.weights(original.state), 5)[:, :3]
    reloaded = behaviour(*load_weights(read_run(run.directory)), 3)
    np.testing.assert_allclose(reloaded, expected, rtol=1e-3, atol=1e-6)
    assert np.ptp(expected[:, :, 0]) > 0


@pytest.mark.parametrize(("device", "threads"), [("cpu", "1"), ("gpu", "None")])
def test_only_a_cpu_job_is_held_to_one_thread(study, tmp_path, device, threads):
    code = f"""
import atexit, os
atexit.register(lambda: print(os.environ.get("PJRT_NPROC")))
from rrm.training.runtime import prepare
prepare({device!r})"""
    env = {"CUDA_VISIBLE_DEVICES": "0", "TMPDIR": str(tmp_path)}
    job = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert job.stdout.split() == [threads]
