"""The real DAG at smoke scale, through DVC, with MLflow beside it. A test that edits has a copy."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from PIL import Image

import rrm
from tests.studies_on_disk import Study

SMOKE_RUNS = 6
SINGLE_RUNS = "runs JOIN experiments USING (experiment_id) WHERE experiments.name = 'rrm'"


def query(study, sql):
    with closing(sqlite3.connect(study.root / "mlflow.db")) as database:
        return database.execute(sql).fetchall()


def times(study):
    return {run: (run / "run.json").stat().st_mtime_ns for run in study.runs()}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("workflow") / "mon étude")
    study.env["DVC_SITE_CACHE_DIR"] = str(study.root.parent / "dvc-site")
    study.env["RRM_SYNC"] = "1"
    # Snakemake gets a job of each kind. The others are done here, which saves their start.
    path = study.plan_file()
    plan = study.plan()
    for run in plan.distinct_runs[1:]:
        study.job("train", path, run.hash, 0)
    for item in plan.computations:
        if item.subject.get("run") != str(plan.runs[0].directory):
            study.job("compute", path, item.directory / "study.json")
    study.git("init")
    study.output = study.run("dvc", "repro")
    study.git("add", ".")
    study.git("commit", "-m", "First results")
    return study


def test_the_report_is_written_and_named(done):
    page = done.root / "report/smoke/index.html"
    assert f"Report: {page}" in done.output
    assert "partial" not in page.read_text()
    for name in (
        "figure-4",
        "counts-coverage",
        "memories-conditions",
        "stacking-contents",
        "stacking-cost",
        "bonus-by-step",
        "ablation-reward-off-coverage",
    ):
        assert (page.parent / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "rnd-tru" in (page.parent / "tables/final-discounted-return.tex").read_text()


def test_a_record_has_what_the_format_promises(done):
    assert len(done.runs()) == SMOKE_RUNS
    record = json.loads((done.runs()[0] / "run.json").read_text())
    assert {"format", "config", "steps", "compile_seconds", "train_seconds"} <= record.keys()
    assert {"commit", "packages", "device"} <= record["provenance"].keys()
    assert 0 < record["final"]["discounted_return"] < record["final"]["return"] < 1
    assert sorted(p.name for p in done.runs()[0].iterdir()) == [
        "curve.csv",
        "run.json",
        "weights.npz",
    ]


def test_a_second_run_does_nothing_even_with_new_file_times(done):
    for path in (done.root / "params.yaml", done.runs()[0] / "run.json"):
        os.utime(path)
    output = done.snakemake()
    assert "Nothing to be done" in output
    assert "The report is up to date" in output


def test_help_imports_neither_jax_nor_mlflow_and_the_status_no_jax(done):
    for command in ("--help", "status"):
        imports = done.run("rrm", command, PYTHONPROFILEIMPORTTIME="1")
        assert " rrm.config.params\n" in imports
        assert " jax\n" not in imports
        assert " mlflow\n" not in imports


def test_mlflow_has_each_run_once_with_its_curve_config_and_files(done):
    points = query(done, "SELECT count(*) FROM metrics")
    assert "0 runs added" in done.rrm("sync")
    assert query(done, "SELECT count(*) FROM metrics") == points
    assert query(done, f"SELECT status FROM {SINGLE_RUNS}") == [("FINISHED",)] * SMOKE_RUNS
    ((run_id,),) = query(done, "SELECT run_uuid FROM runs WHERE name LIKE 'clock/ppo/0-%'")
    of_run = f"WHERE run_uuid = '{run_id}' AND key ="
    # Of 16 points, the last has no return: some of its episodes never ended.
    assert query(done, f"SELECT count(*) FROM metrics {of_run} 'return'") == [(15,)]
    assert query(done, f"SELECT value FROM params {of_run} 'agent.width'") == [("8",)]
    assert (done.root / "mlartifacts" / run_id / "artifacts/weights.npz").exists()


def test_the_store_follows_a_moved_study_and_can_be_rebuilt(done, tmp_path):
    moved = Study(tmp_path / "moved? 100%")
    shutil.copytree(done.root, moved.root)
    moved.rrm("sync")
    uris = query(moved, "SELECT artifact_uri FROM runs")  # each seed, and its method's entry
    assert [uri.startswith(moved.root.as_uri()) for (uri,) in uris] == [True] * 2 * SMOKE_RUNS
    (moved.root / "mlflow.db").write_bytes(b"damaged" * 1000)
    assert "rrm sync --rebuild" in moved.run("rrm", "sync", status=2)
    assert f"{SMOKE_RUNS} runs added" in moved.rrm("sync", "--rebuild")


def test_dvc_shows_metrics_and_a_clone_pulls_instead_of_training(done, tmp_path):
    done, env = done.copy_to(tmp_path), done.env
    done.env = env
    shown = json.loads(done.run("dvc", "metrics", "show", "--json"))[""]["data"]
    score = shown["results/summary/metrics.json"]["data"]["clock"]["rnd-tru"]
    table = pd.read_csv(done.root / "report/smoke/tables/final-discounted-return.csv")
    reported = table.set_index("method").loc["rnd-tru", "mean"]
    assert score == {"final_discounted_return": pytest.approx(reported, rel=1e-3)}
    assert "--force" not in done.run("dvc", "pull")  # without a remote, once the runs are recorded
    done.run("dvc", "remote", "add", "--default", "folder", tmp_path / "remote")
    done.run("dvc", "push")
    done.git("commit", "-am", "Add a remote")
    done.git("clone", ".", tmp_path / "clone")
    clone = Study(tmp_path / "clone")
    clone.env = done.env
    clone.run("dvc", "pull")
    plan = clone.run("snakemake", "-n")
    assert len(clone.runs()) == SMOKE_RUNS
    assert "Writing the report" in plan
    assert "Training" not in plan
    assert "Computing" not in plan


def test_results_load_as_a_table(done):
    runs, curves = rrm.load_results(done.root), rrm.load_results(done.root, curves=True)
    assert list(runs["scales"]) == ["smoke"] * SMOKE_RUNS
    assert list(runs["method"][runs["task"] == "clock"]) == ["ppo", "rnd-tru", "rnd-tru", "sac-tru"]
    assert list(runs["panel"][runs["method"] == "rnd-tru"].sort_values()) == [
        "figure-4",
        "reward-off",
    ]
    assert list(curves["step"][curves["method"] == "ppo"]) == list(range(256, 4097, 256))


def test_replay_makes_a_gif_with_the_bonus(done, tmp_path):
    (run,) = (run for run in done.runs() if run.parent.name == "sac-tru")
    done.rrm("replay", run, "--out", tmp_path / "episode.gif")
    with Image.open(tmp_path / "episode.gif") as movie:
        assert (movie.n_frames, movie.width // 300) == (7, 4)  # world, view, return and bonus


def test_prune_finds_nothing_after_a_run_and_only_lists_what_a_new_setting_leaves(done, tmp_path):
    copy = done.copy_to(tmp_path)
    assert "Nothing is stale" in copy.rrm("prune")
    copy.replace("bonus: {width: 8}", "bonus: {width: 8, scale: 0.123}")  # needs no new tracing
    assert copy.rrm("prune", "--unplanned").count("no scale has its settings") == 3
    copy.rrm("prune", "--delete")
    assert len(copy.runs()) == SMOKE_RUNS
