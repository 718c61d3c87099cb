"""Any name reaches MLflow, and no run keeps another out."""

from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rrm.analysis.placements import Placement
from rrm.analysis.results import Results
from rrm.config.errors import UserError
from rrm.records.plan import Plan
from rrm.records.run import read_run
from rrm.records.work import Work
from rrm.tracking import store
from rrm.tracking.sync import Follower, sync
from rrm.tracking.text import safe_key
from tests.records_on_disk import write_example, write_score

CURVE = [{"step": 1024, "return": 0.5}]


def shown():
    client = store.open_client()
    return client.search_runs([store.open_experiment(client)])


def planned_runs(study, seeds=1):
    return study.untraced_plan(groups="exploration", methods="ppo", seeds=seeds).runs


def stop(study, run, config):
    live = {"hash": run.hash, "started": 1.0, "config": config.model_dump(), "curve": CURVE}
    Work.of(study.root, run.hash).report(live)


@given(st.text())
@example("a/../b")
@example("/a/")
@example("..")
@example("a\n")
@example("a" * 251)
def test_any_name_becomes_a_key_that_mlflow_takes(name):
    from mlflow.utils.validation import _validate_metric, _validate_param, _validate_tag

    key = safe_key(name)
    _validate_metric(key, 0, 0, 0)
    assert _validate_param(key, "").key == _validate_tag(key, "").key == key
    assert key != safe_key(f"{name}!") != safe_key(f"{name}?")


def test_odd_labels_and_long_values_sync_and_stay_apart(study):
    parts = {"seen(x,y)": "counts", "seen(x;y)": "first-visit"}
    study.set("methods/mine", {"agent": "ppo", "bonus": {"name": "product", "of": parts}})
    study.set("scales/smoke/panels/exploration/odd", {"envs": "clock", "methods": "mine"})
    (run,) = study.untraced_plan(groups="exploration", methods="mine").distinct_runs
    options = {f"option{n}": "x" * 7000 * (n == 0) for n in range(150)}
    config = run.config.model_copy(update={"method": "m" * 300, "env": run.config.env | options})
    write_example(study.root / run.directory, [CURVE[0] | {"a//b": 1, "(c)": 2}], {}, config)
    assert sync() == 1
    (found,) = shown()
    names = {x for key, x in found.data.params.items() if key.startswith("bonus.of.seen_x_y_.name")}
    assert names == {"counts", "first-visit"}
    assert found.data.params["env.option0"].startswith("xxx")
    assert {0.5, 1, 2} <= set(found.data.metrics.values())
    assert found.info.run_name.endswith(f"m/0-{run.hash[:6]}")


def test_a_run_has_the_panels_of_the_latest_plan(study, monkeypatch):
    (run,) = planned_runs(study)
    write_score(study.root, run, 0.5)

    def placed(labels):
        placement = Placement(read_run(run.directory), labels, {})
        monkeypatch.setattr("rrm.tracking.mirror.placements", lambda _: [placement])
        sync(latest=Results(study.root, Plan("smoke", [], [])))
        return {key for key in shown()[0].data.tags if key.startswith(("panel.", "varied"))}

    first = placed({"varied": "size 2", "panel.figure-4": "true", "panel.a(b)": "true"})
    assert first == {"varied", "panel.figure-4", safe_key("panel.a(b)")}
    assert placed({"varied": "", "panel.figure-4": "true"}) == {"panel.figure-4"}


def test_a_run_that_resumes_under_another_name_is_shown_once_with_its_notes(study):
    (run,) = planned_runs(study)
    stop(study, run, run.config)
    follower = Follower(lambda: None)
    assert follower.step() == 1
    store.open_client().set_tag(shown()[0].info.run_id, "mlflow.note.content", "Promising")
    renamed = run.config.model_copy(update={"method": "twin"})
    write_score(study.root, replace(run, config=renamed), 0.5)
    assert (sync(), sync(), follower.step()) == (1, 0, 0)
    (found,) = shown()
    assert (found.info.status, found.data.params["method"]) == ("FINISHED", "twin")
    assert found.info.run_name.startswith("clock/twin/")
    assert found.data.tags["mlflow.note.content"] == "Promising"


def test_each_bad_run_is_named_and_the_rest_are_synced(study, capsys):
    damaged, unwritable, good, stopped = planned_runs(study, 4)
    for run in (damaged, good):
        write_score(study.root, run, 0.5)
    (damaged.directory / "curve.csv").write_text("cut short")
    write_example(unwritable.directory, [{"step": 2**70, "return": 1}], {}, unwritable.config)
    Work.of(study.root, stopped.hash).report({"hash": stopped.hash})
    assert sync() == 1
    told = capsys.readouterr().err
    assert [x.hash in told for x in (damaged, unwritable, good, stopped)] == [1, 1, 0, 1]
    assert [x.data.params["seed"] for x in shown() if x.info.status == "FINISHED"] == ["2"]


def test_a_store_that_takes_no_writes_stops_the_sync_at_once(study, monkeypatch, capsys):
    sync()
    for run in planned_runs(study, 2):
        write_score(study.root, run, 0.5)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///file:mlflow.db?mode=ro&uri=true")
    with pytest.raises(UserError, match="readonly"):
        sync()
    assert "Left out" not in capsys.readouterr().err
