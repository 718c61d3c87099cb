"""What a release stored opens whole. Each study here is one that it wrote (make_study.sh)."""

import json
import runpy
import tarfile
from pathlib import Path

import jax
import pandas as pd
import pytest

import rrm
from rrm.analysis.published import Published
from rrm.analysis.verdicts import judge
from rrm.config.choices import load_choices
from rrm.config.run import RunConfig
from rrm.pipeline.prune import find_stale
from rrm.pipeline.single import configure
from rrm.planning.grid import Planner
from rrm.planning.tuning import searches
from rrm.records.run import read_run
from rrm.testing import check_bonus, check_env, check_memory
from rrm.training.storage import load_weights, to_arrays
from rrm.upgrades.params import upgrade_params
from tests.studies_on_disk import Study, untraced

each_release = pytest.mark.parametrize("old", ["ffc769f", "e84f0af"], indirect=True)
last_release = pytest.mark.parametrize("old", ["e84f0af"], indirect=True)
first_release = pytest.mark.parametrize("old", ["ffc769f"], indirect=True)


@pytest.fixture
def old(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return Study(tmp_path)


def stored(study):
    """Return all files but the summary, which is of the latest invocation."""
    files = (path for path in study.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "summary" not in path.parts}


@last_release
def test_its_examples_pass_the_checks(old):
    check_bonus(runpy.run_path("examples/simhash.py")["SimHash"])
    check_memory(runpy.run_path("examples/echo_state.py")["EchoState"])
    check_env(runpy.run_path("examples/combination_lock.py")["CombinationLock"])


@each_release
def test_its_runs_load_as_they_did(old, monkeypatch):
    monkeypatch.setenv("RRM_CACHE", str(old.root / "cache"))  # the tests' traces have other flags
    before = stored(old)
    now, then = rrm.load_results().drop(columns="directory"), pd.read_csv("loaded.csv")
    assert stored(old).items() >= before.items()
    now.to_csv("now.csv", index=False)
    # No scale plans halving's trials any more.
    then.loc[then["seed"] >= 1_000_000, "scales"] = None
    # An option that is newer than a run is empty in what the release loaded.
    pd.testing.assert_frame_equal(pd.read_csv("now.csv")[then.columns].where(then.notna()), then)


@first_release
def test_prune_keeps_its_runs_and_computations_until_they_are_made_again(old):
    with untraced():
        assert {stale.superseded for stale in find_stale(old.params())} == {False}


@first_release
def test_its_settings_and_choices_give_the_configs_of_its_runs(old):
    made = [read_run(directory).config for directory in old.runs()]
    planned = [condition.config for condition in old.conditions()]
    assert len(planned) == len([config for config in made if config.seed == 0])
    for config in planned:  # it may have newer options
        assert any(x.flat().items() <= config.flat().items() for x in made)
    assert configure("clock", "rnd-tru").bonus["scale"] in (0.001, 1)  # a trial's, not the file's


@last_release
@pytest.mark.parametrize("folder", [".", "defaults"])
def test_its_settings_give_every_scale_the_runs_that_they_gave_and_tune_the_same_methods(
    old, folder
):
    study = Study(old.root / folder)
    for scale, entries in json.loads((study.root / "configs.json").read_text()).items():
        planner = Planner(study.params(), {"scale": scale})
        planned = [[x.group, x.panel, x.seeds, x.point, x.config] for x in planner.conditions()]
        assert planned == [
            [*place, RunConfig.model_validate(config)]
            for *place, config in entries
            if place[0] != "tuning"
        ]
        tuned = {(x[-1]["task"], x[-1]["method"]) for x in entries if x[0] == "tuning"}
        if tuned:
            found = (search for family in searches(planner) for search in family)
            assert {(x.task, x.method) for x in found if x.trials} == tuned


def test_a_budget_for_halving_gives_as_many_runs_on_its_first_rung():
    halving = [{"trials": 4, "seeds": 3}, {"trials": 2, "seeds": 6}]
    old = {"trials": 10, "seeds": 1, "halving": halving, "rungs": [1, 2, 0], "length": 0.5}
    upgraded = upgrade_params({"scales": {"standard": {"tuning": old}}})[0]
    assert upgraded["scales"]["standard"]["tuning"] == {"trials": 10 + 4 * 2 + 2 * 3, "rungs": [1]}


@each_release
def test_its_choices_open_whole(old):
    written = json.loads(Path("tuning/smoke.json").read_text())["cells"]["clock/rnd-tru"]
    written.pop("fingerprint", None)
    choice = load_choices(old.root, ["smoke"]).of("clock", "rnd-tru")
    assert choice.model_dump(exclude_unset=True) == written


@each_release
def test_its_weights_load_whole(old):
    for method in ("sac-tru", "simhash", "q-adaptive"):
        run = read_run(next(x for x in old.runs() if x.parent.name == method))
        trainer, weights = load_weights(run)
        same = jax.tree.map(lambda a, b: (a == b).all(), to_arrays(weights), run.weights())
        assert jax.tree.all(same)
        assert callable(trainer.parts.agent.act)


@each_release
def test_its_published_records_open(old):
    published = Published(old.root)
    hashes = {read_run(x).hash for x in old.runs() if x.name.startswith("0-")}
    assert (set(published.runs), published.missing) == (hashes, {})
    assert published.computed("task", "clock")
    assert "supported" in {verdict.finding.outcome for verdict in judge(published)}


@first_release
def test_its_report_says_that_its_runs_have_no_fingerprint(old):
    old.rrm("report")
    assert "made by release 0.1" in Path("report/published/README.md").read_text()


@each_release
def test_its_study_runs_and_nothing_is_deleted_or_overwritten(old):
    if Path("workflow/rules").exists():
        # This is the changelog's step for the first release.
        rrm_init = Study.create(old.root.parent / f"{old.root.name}-new")
        old.write("Snakefile", (rrm_init.root / "Snakefile").read_text())
    before = stored(old)
    selection = {"groups": "exploration", "methods": "ppo", "seeds": 2}
    old.work(**selection)
    config = (f"{key}={x}" for key, x in selection.items())
    old.run("snakemake", "results/summary/metrics.json", "-c1", "--config", *config)
    assert json.loads(Path("results/summary/metrics.json").read_text())["runs"] == 2
    assert before.items() < stored(old).items()
    runs = rrm.load_results().query("method == 'ppo'")
    # The tests compile with other flags, so the release's run is not today's. It is still there.
    assert sorted(zip(runs.seed, runs.scales, strict=True)) == [(0, ""), (0, "smoke"), (1, "smoke")]
