"""Tuning, publishing and verifying, at smoke scale. A test that edits works on a copy."""

import json

import numpy as np
import pandas as pd
import pytest

from rrm.analysis.curves import binned
from rrm.analysis.measures import area
from rrm.analysis.published import Published
from rrm.config.errors import UserError
from rrm.pipeline.verify import AmongSeeds
from rrm.records.files import write_manifest
from rrm.records.published import read_condition
from rrm.records.rounds import Round, load
from rrm.records.run import read_run
from tests.studies_on_disk import Study

ONE_METHOD = {"groups": "exploration", "methods": "rnd-tru"}
NEW_CODE = ("HEAD_VARIANCE = 4.0", "HEAD_VARIANCE = 1.0", "rrm/agents/ppo.py")


def publish(study, **selection):
    """Run the jobs of the `publish` target in this process."""
    study.work(target="publish", **selection)
    path = study.plan_file("publish", **selection)
    for product in load(path, Round).products:
        study.job("store", path, product)
    study.job("publish", path)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    made = Study.create(tmp_path_factory.mktemp("evidence") / "une étude").with_own_source()
    made.set("scales/smoke/seeds", 2)
    made.set("scales/smoke/verdicts", True)
    made.set("scales/smoke/computations/bonus-map", {"envs": []})
    (made.root / "tuning/standard.json").unlink()
    made.git("init")
    made.git("add", ".")
    made.git("commit", "-m", "Settings")
    made.work(target="tune", **ONE_METHOD)
    made.choose(**ONE_METHOD)
    return made


def copy_of(study, folder, without=()):
    copy = study.copy_to(folder, without)
    copy.env["PYTHONPATH"] = str(copy.root)
    return copy


@pytest.fixture(scope="module")
def published(tuned, tmp_path_factory):
    made = copy_of(tuned, tmp_path_factory.mktemp("published"))
    publish(made, **ONE_METHOD)
    return made


def test_a_choice_is_made_on_separate_seeds_and_each_seed_has_its_setting(tuned):
    trials = [read_run(directory) for directory in tuned.runs()]
    assert [(x.config.seed, x.config.steps) for x in trials] == [(10**6, 4096), (10**6 + 1, 4096)]
    low, high = sorted(run.config.bonus["scale"] for run in trials)
    assert 0.003 < low < (0.003 * 3) ** 0.5 < high < 3  # one in each half of the range
    choice = json.loads((tuned.root / "tuning/smoke.json").read_text())["cells"]["clock/rnd-tru"]
    assert choice["chosen"].keys() == {"agent.entropy", "bonus.scale", "bonus.learning_rate"}
    for run, values in zip(tuned.plan(**ONE_METHOD).runs, choice["spread"][:2], strict=True):
        assert values.items() <= run.config.flat().items()


def test_an_edit_after_tuning_wins_for_that_option_alone(tuned, tmp_path):
    copy = copy_of(tuned, tmp_path, ["results"])

    def bonus():
        return copy.plan(groups="exploration", methods="rnd-tru").runs[0].config.bonus

    tuned = bonus()
    copy.set("scales/standard/envs/clock/bonus/scale", "0.030")
    assert bonus() == tuned
    copy.set("scales/standard/envs/clock/bonus/scale", 0.02)
    assert bonus() == tuned | {"scale": 0.02}
    copy.set("scales/smoke/set/bonus/learning_rate", 0.05)
    assert bonus() == tuned | {"scale": 0.02, "learning_rate": 0.05}


def test_a_choice_is_outdated_by_its_own_settings_and_not_by_another_method(tuned, tmp_path):
    copy = copy_of(tuned, tmp_path, ["results"])
    spaces = {name: copy.params().file.data["tuning"][name] for name in ("ppo", "rnd")}
    copy.set("tuning/rnd", {"bonus.scale": [0.1, 0.2]})
    assert copy.plan(**ONE_METHOD).outdated_choices == ["clock/rnd-tru"]
    copy.set("tuning", spaces)
    assert copy.plan(**ONE_METHOD).outdated_choices == []  # though no other can now be tuned


def test_a_tuned_method_needs_no_runs_until_its_space_changes(tuned, tmp_path):
    copy = copy_of(tuned, tmp_path, ["results"])
    assert copy.round("tune", methods="rnd-tru").plan.runs == []
    copy.set("tuning/rnd", {"bonus.scale": [0.1, 0.2]})
    assert len(copy.round("tune", methods="rnd-tru").plan.runs) == 2


def test_published_curves_give_the_same_figure_and_the_rest_is_named_missing(published):
    (condition,) = (
        condition for condition in Published(published.root).conditions if condition.runs
    )
    planned = published.plan(groups="exploration", methods="rnd-tru").runs
    for short, run in zip(condition.runs, planned, strict=True):
        for metric in ("discounted_return", "coverage", "bonus"):
            whole = binned(read_run(published.root / run.directory), metric)
            pd.testing.assert_series_equal(binned(short, metric), whole, rtol=1e-4)
    assert "not published yet" in (published.root / "report/published/index.html").read_text()


def test_only_the_whole_published_scale_is_accepted(published):
    for selection, message in (({"scale": "quick"}, "holds the smoke"), ({"seeds": 3}, "no part")):
        with pytest.raises(UserError, match=message):
            published.goal("publish", **selection)


def test_a_panel_takes_the_runs_that_another_has_published(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    copy.set("scales/smoke/panels/ablations", {"again": {"envs": "clock", "methods": "rnd-tru"}})
    publish(copy, groups="ablations")
    assert not copy.runs()
    first, again = (
        condition.runs for condition in Published(copy.root).conditions if condition.runs
    )
    assert len(again) == 2
    np.testing.assert_equal(*([(r.record, r.curve()) for r in runs] for runs in (again, first)))


def test_a_renamed_method_is_published_without_training(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    for file in (copy.root / "params.yaml", copy.root / "tuning/smoke.json"):
        file.write_text(file.read_text().replace("rnd-tru", "renamed"))
    planned = copy.round("publish", methods="renamed", groups="exploration")
    assert (len(planned.products), planned.plan.runs) == (1, [])


def test_the_report_rebuilds_without_runs_and_notices_new_code(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    page = copy.root / "report/published/README.md"
    assert "Today's code gives every run the same hash" in page.read_text()
    assert Published(copy.root).conditions[1].runs[0].fingerprint
    assert copy.round("publish", **ONE_METHOD).products == {}
    copy.replace(*NEW_CODE)
    assert "Tracing" not in copy.run("rrm", "report")
    assert "has changed since publishing" in page.read_text()
    assert "the same hash" not in page.read_text()


def test_published_runs_and_choices_of_other_settings_are_named(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    copy.set("envs/clock/ppo/agent/gae_lambda", 0.5)
    copy.job("publish", copy.plan_file("publish", **ONE_METHOD))
    page = copy.root / "report/published/README.md"
    assert "have changed since 2 of the runs" in page.read_text()
    tuning = page.with_name("tuning.md").read_text()
    assert "Tuned on older code or settings: clock/rnd-tru" in tuning


def test_a_scale_checks_only_its_own_choices(tuned, tmp_path):
    copy = copy_of(tuned, tmp_path, ["results"])
    copy.set("scales/longer", {"extends": "smoke", "set": {"ppo": {"steps": 8192}}})
    plan = copy.plan(scale="longer", **ONE_METHOD)
    assert ("clock/rnd-tru" in plan.choices.cells, plan.outdated_choices) == (True, [])


def test_verify_retrains_at_the_runs_commit_or_with_todays_code(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    copy.replace(*NEW_CODE)
    output = copy.run("rrm", "verify", "clock/rnd-tru/1")
    assert "this uses commit" in output
    assert "The curves are the same" in output
    assert "round differently" not in output and "published seeds" not in output
    assert "The curves differ" in copy.run("rrm", "verify", "clock/rnd-tru/1", "--today", status=1)


def test_replaying_a_published_run_retrains_it_and_says_so(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    output = copy.rrm("replay", "clock/rnd-tru/1", "--steps", 3)
    assert "This retrains clock/rnd-tru/1" in output and "not the published one" not in output
    assert len(copy.runs()) == 1
    assert (copy.root / "clock-rnd-tru-1.gif").read_bytes().startswith(b"GIF")


def test_verify_can_fail_and_warns_of_another_processor(published, tmp_path):
    copy = copy_of(published, tmp_path, ["runs"])
    (manifest,) = copy.root.glob("results/published/exploration/**/cell.json")
    condition = json.loads(manifest.read_text())
    condition["runs"][0]["files"]["curve.csv"] = "another"
    condition["runs"][0]["provenance"]["processor"] = "an abacus"
    del condition["checksum"]
    write_manifest(manifest, condition, ["curves.csv"])
    output = copy.rrm("verify", "clock/rnd-tru/0", status=1)
    assert "The curves differ" in output
    assert "is not the run's (an abacus)" in output
    areas = [f"{area(run):.3g}" for run in sorted(read_condition(manifest.parent), key=area)]
    assert f"the range of the {len(areas)} published seeds, {areas[0]} to {areas[-1]}." in output


def test_a_run_lies_within_the_published_seeds_or_outside():
    assert [AmongSeeds(x, [0.3, 0.1]).within for x in (0.0, 0.2, 0.4)] == [False, True, False]
