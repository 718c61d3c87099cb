"""`quick` trains what the paper has, says how long it will take, and meets the published runs."""

from dataclasses import replace
from unittest import mock

import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.config.errors import UserError
from rrm.pipeline import cost
from rrm.pipeline.status import progress_line, seconds_left, survey
from rrm.records.plan import Workers
from rrm.records.work import Work
from rrm.report import against_published
from rrm.report.document import Chapter
from tests.baselines_on_disk import publish_scores, write_scores

PAPERS = {"ppo", "rnd-fc", "rnd-gru", "rnd-tru", "ppo-icm"}
PAPERS |= {"sac", "cfn-fc", "sac-gru", "sac-tru", "sac-icm"}


def pairs(study, **selection):
    conditions = study.conditions(scale="quick", groups="exploration", **selection)
    return {(condition.config.task, condition.config.method) for condition in conditions}


def test_quick_has_the_papers_methods_the_oracles_a_new_row_and_any_that_is_named(study):
    study.set("methods/mine", {"agent": "ppo", "bonus": "icm"})
    methods = PAPERS | {"ppo-oracle", "sac-oracle", "mine"}
    tasks = ("clock", "rocksample", "pointmaze", "my-way-home")
    assert pairs(study) == {(task, method) for task in tasks for method in methods}
    assert pairs(study, methods="ppo-e3b") == {(task, "ppo-e3b") for task in tasks}


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [("except_methods", ["ppo-e3d"], "ppo-e3b"), ("first_env", "clok", "clock")],
)
def test_a_misspelt_name_is_refused(study, key, value, meant):
    study.set(f"scales/quick/{key}", value)
    with pytest.raises(UserError, match=f"{key}: unknown .* Did you mean '{meant}'"):
        study.untraced_plan()


def test_time_left_is_the_published_pace_corrected_by_the_runs_so_far(study, monkeypatch):
    monkeypatch.setattr(cost, "pace", lambda config: 1e-4 if config.method == "ppo" else 3e-4)
    selection = {"groups": "exploration", "envs": "my-way-home", "methods": "ppo,sac", "rungs": 0}
    plan = study.untraced_plan(scale="standard", seeds=2, **selection)
    plan = replace(plan, computations=[], workers=Workers(2))

    def left():
        return seconds_left(study.root, plan, survey(study.root, plan)) - cost.CLOSING_SECONDS

    assert left() == pytest.approx((2 * 100 + 2 * 300 + 2 * cost.START_UP_SECONDS) / 2)
    first_moments = {"steps": 10, "train_seconds": 0.1, "compile_seconds": cost.START_UP_SECONDS}
    Work.of(study.root, plan.runs[0].hash).report(first_moments)
    assert left() == pytest.approx((2 * 100 + 2 * 300 + cost.START_UP_SECONDS) / 2, abs=0.01)
    # The first run is half done at twice the published time, after 8 seconds of getting ready.
    progress = {"steps": 500_000, "train_seconds": 100, "compile_seconds": 8}
    Work.of(study.root, plan.runs[0].hash).report(progress)
    assert left() == pytest.approx((1.5 * 200 + 2 * 600 + 8) / 2)
    assert (
        progress_line(study.root, plan) == "0 of 4 runs are finished. Time left: about 13 minutes."
    )


def test_no_time_is_promised_for_another_size_until_a_run_has_begun(study):
    plan = study.untraced_plan(scale="paper", groups="exploration", envs="clock", methods="ppo")
    assert "known once a run has begun" in progress_line(study.root, plan)


def test_short_runs_meet_the_published_seeds_of_their_task(study, tmp_path):
    publish_scores(study, {"ppo": 0.1, "rnd-tru": 0.5}, scale="standard", seeds=5)
    selection = {"groups": "exploration", "envs": "clock", "methods": "ppo,rnd-tru,rnd-gru"}
    plan = study.untraced_plan(scale="quick", **selection)
    write_scores(study, plan, {"ppo": 0.13, "rnd-tru": 0.7, "rnd-gru": 0.3})
    chapter = Chapter(tmp_path, "", "", study.root)
    with mock.patch.object(against_published, "template_dir", lambda: study.root):
        against_published.write(chapter, Results(study.root, plan))
    assert chapter.blocks[0]["text"].startswith("1 of these 2 runs score within the range")
    table = pd.read_csv(tmp_path / "tables/against-published.csv")
    assert table[["score", "least", "most"]].round(3).to_numpy().tolist() == [
        [0.11, 0.08, 0.12],
        [0.68, 0.48, 0.52],
    ]
