"""The commands of docs/tracking.md, word for word."""

import csv
import json
import re
import shutil
import subprocess

import pytest

from rrm.tracking import dvc_copy
from tests.baselines_on_disk import write_scores
from tests.studies_on_disk import CHECKOUT, Study

DOC = (CHECKOUT / "docs/tracking.md").read_text()
RECORDING, PULLING, CHOOSING, EXPERIMENTING = re.findall(r"```sh\n(.*?)```", DOC, re.DOTALL)
# It notes its arguments, and writes many scores of which one follows a setting.
SNAKEMAKE = """#!/bin/sh
echo "$*" >>../calls
mkdir -p results/summary/stamp
echo step,discounted_return >results/summary/curves.csv
passes=$(grep -c 'passes: 4' params.yaml)
others=$(seq -f '"other%g": 1,' 100)
echo "{$others \\"score\\": $passes}" >results/summary/metrics.json
"""


def shell(study, script):
    options = {"cwd": study.root, "env": study.env, "capture_output": True, "text": True}
    done = subprocess.run(["sh", "-ec", script], **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def first(tmp_path, monkeypatch):
    """This is a study in a clone of `origin`."""
    study = Study.create(tmp_path / "first")  # `dvc exp` fails in a path that isn't ASCII
    monkeypatch.chdir(study.root)
    study.env |= {"DVC_SITE_CACHE_DIR": str(tmp_path / "site"), "STORE": str(tmp_path / "a store")}
    shell(
        study,
        """git init --bare ../origin; git init; git remote add origin ../origin
        git config user.name test; git config user.email test@example.org
        git add --all; git commit -m Start; git push --set-upstream origin HEAD""",
    )
    return study


@pytest.fixture
def stand_in(first, tmp_path):
    """This is that study, with a script in Snakemake's place."""
    (tmp_path / "snakemake").write_text(SNAKEMAKE)
    (tmp_path / "snakemake").chmod(0o755)
    first.env["PATH"] = f"{tmp_path}:{first.env['PATH']}"
    return first


def plant(study, **selection):
    plan = study.untraced_plan(groups="exploration", methods="ppo", **selection)
    write_scores(study, plan, {"ppo": 0.4})
    return [run.directory for run in plan.runs]


def test_a_second_clone_pulls_instead_of_training_and_keeps_its_own_runs(first, tmp_path):
    first.env["SNAKEMAKE_ARGS"] = "--cores 1 --config groups=exploration methods=ppo"
    first.git("clone", "../origin", "../second")
    second = Study(tmp_path / "second")
    second.env = first.env
    (own,) = plant(second)
    (shared,) = first.work(groups="exploration", methods="ppo").runs

    shell(first, RECORDING)
    told = shell(second, PULLING)
    assert "Training" not in told
    assert "Computing" not in told
    assert "clock.ppo.final_discounted_return" in told
    assert set(second.runs()) == {second.root / own, second.root / shared.directory}
    assert (second.root / "report/smoke/index.html").exists()


def test_the_stage_is_never_up_to_date_and_takes_the_users_arguments(stand_in, tmp_path):
    shutil.copy(CHECKOUT / "dvc.yaml", stand_in.root)
    assert "always changed" in shell(stand_in, f"dvc repro\n{CHOOSING}dvc status")
    assert (tmp_path / "calls").read_text().splitlines() == [
        "--cores all",
        "--cores 4 --config scale=smoke",
        "--profile profiles/slurm",
    ]


def test_an_experiment_deletes_no_run_and_has_a_small_table(stand_in):
    shell(stand_in, "dvc repro; git add --all; git commit -m Record")
    (unrecorded,) = plant(stand_in)
    shell(stand_in, EXPERIMENTING)
    assert stand_in.runs() == [stand_in.root / unrecorded]

    show = next(line for line in EXPERIMENTING.splitlines() if " show " in line).partition("#")[0]
    columns = next(csv.reader(shell(stand_in, f"{show} --csv").splitlines()))
    labels = {"Experiment", "rev", "typ", "Created", "parent"}
    assert set(columns) - labels == {"score", "methods.sac-tru.bonus.passes"}


def test_only_whole_records_are_copied_and_only_needed_ones_come_back(study):
    needed, pruned, damaged = plant(study, seeds=3)
    (damaged / "curve.csv").write_text("cut short")
    dvc_copy.add_finished()
    shutil.rmtree("results/runs")
    dvc_copy.add_finished()
    assert {x.name for x in dvc_copy.COPY.glob("runs/*/*/*")} == {needed.name, pruned.name}

    renamed = needed.parent.with_name("twin") / needed.name
    dvc_copy.take_missing(f"{x}/run.json" for x in (renamed, damaged))
    assert study.runs() == [study.root / renamed]
    assert json.loads((renamed / "run.json").read_text())["config"]["seed"] == 0
