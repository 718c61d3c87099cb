"""Runs of a task that has since been edited get no verdict against today's."""

import json
import shutil

import pytest

from rrm.analysis.published import Published
from rrm.analysis.verdicts import judge
from rrm.config.errors import UserError
from rrm.pipeline import publishing
from rrm.records import published
from rrm.report.about import extent, notes
from tests.baselines_on_disk import publish_scores, write_scores
from tests.studies_on_disk import CHECKOUT, Study

LEVELS = {"ppo": 0.1, "rnd-gru": 0.8, "rnd-tru": 0.9}
SELECTION = {"scale": "standard", "groups": "exploration", "envs": "clock", "seeds": 5}
IGNORES_ITS_OPTION = """
from rrm.envs.clock import Clock, ClockOptions


class Options(ClockOptions):
    hardness: int = 0


class Mine(Clock):
    Options = Options
"""


def republish_one_method(study):
    plan = study.untraced_plan(methods=",".join(LEVELS), **SELECTION)
    write_scores(study, plan, LEVELS)
    published.write_index(study.root, plan)
    for condition in plan.conditions:
        if condition[0].config.method == "rnd-tru":
            publishing.store(study.root, plan, published.condition_folder(condition))
    results = Published(study.root)
    return results, next(x for x in judge(results) if x.name == "ppo-history-beats-none")


def test_after_a_tasks_edit_its_old_runs_stand_in_for_nothing(study):
    publish_scores(study, LEVELS, scale="standard", seeds=5)
    study.set("envs/clock/env", {"slip": 0.3})
    results, verdict = republish_one_method(study)
    assert {finding.outcome for finding in verdict.comparisons.values()} == {"not judged"}
    assert "ppo has 15 runs, 15 missing" in verdict.finding.note
    assert "published for an earlier version of its task" in results.missing.values()
    assert extent(results)[0].startswith("15 of 45 runs are finished.")


def test_after_an_agents_edit_its_old_runs_stand_in_and_are_not_counted_as_finished(study):
    publish_scores(study, LEVELS, scale="standard", seeds=5)
    study.set("envs/clock/ppo/agent/gae_lambda", 0.5)
    results, verdict = republish_one_method(study)
    assert verdict.finding.outcome == "supported"
    assert extent(results)[0].startswith("15 of 45 runs are finished.")
    assert "The code or the settings have changed since 30 of the runs shown." in notes(results)


def test_old_runs_that_dont_say_how_their_task_behaved_stand_in_without_a_verdict(study):
    folder = publish_scores(study, LEVELS, scale="standard", seeds=5)
    for manifest in folder.glob("**/cell.json"):
        stored = json.loads(manifest.read_text()) | {"format": 1}
        for run in stored["runs"]:
            del run["task_digest"]
        manifest.write_text(json.dumps(stored))
    study.set("envs/clock/ppo/agent/gae_lambda", 0.5)
    results, verdict = republish_one_method(study)
    assert len(results.runs) == 45
    assert {finding.outcome for finding in verdict.comparisons.values()} == {"not judged"}
    assert "too old to say how their task behaved" in verdict.finding.note


def test_a_wider_goal_in_the_code_gets_no_verdict_against_the_published_runs(tmp_path):
    study = Study.create(tmp_path / "study").with_own_source()
    study.replace("<= options.goal_radius", "<= 100 * options.goal_radius", "rrm/envs/pointmaze.py")
    shutil.copytree(CHECKOUT / "results/published", study.root / "rrm/template/results/published")
    arguments = ("--method", "ppo", "--env", "pointmaze", "--rungs", 2, "--against", "ppo")
    said = study.run("rrm", "compare", *arguments, status=2)
    assert "Today's code of pointmaze, rung 2 is not what the published runs had" in said
    assert not study.runs()


def test_a_ladder_whose_rungs_behave_alike_is_refused(study):
    study.write("my_task.py", IGNORES_ITS_OPTION)
    task = {"name": "my_task:Mine", "horizon": 4, "modulus": 3}
    study.set("envs/mine", {"env": task, "ladder": [{"hardness": 1}]})
    with pytest.raises(UserError, match=r"params.yaml:\d+: .*rungs 0 and 1 behave alike under ppo"):
        study.plan(groups="exploration", envs="mine", methods="ppo", rungs=[0, 1])
