"""`rrm compare`, against baselines with known scores."""

import json
import re
import shlex
import shutil
import signal
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest

import rrm.pipeline.compare
from benchmarks import comparisons
from benchmarks.verdicts import normal
from rrm.analysis.compared import Compared
from rrm.analysis.pairwise import in_stages, pairwise_verdicts, seeds_to_decide
from rrm.analysis.rules import Rule
from rrm.config.claims import Claims
from rrm.config.errors import UserError
from rrm.identity.identities import Identities
from rrm.pipeline import derived
from rrm.pipeline.compare import compare
from rrm.pipeline.rounds import next_round
from rrm.records.work import Work
from rrm.report import comparison
from rrm.report.comparison_result import ComparisonResult
from rrm.tracking import store
from tests.baselines_on_disk import publish_scores, write_scores
from tests.records_on_disk import finish
from tests.studies_on_disk import CHECKOUT, untraced, wait_for

LEVELS = {"ppo": 0.1, "rnd-tru": 0.5, "ppo-oracle": 0.9}
MINE = {"agent": "ppo", "bonus": {"name": "counts", "over": "observations"}}


@pytest.fixture
def rival(study):
    publish_scores(study, LEVELS, scale="standard", seeds=5)
    study.set("methods/mine", MINE)
    with untraced():
        yield study


def planned(study, **selection):
    selection = {"compare": "mine", "baselines": "results/published"} | selection
    return study.plan(**selection)


def page_and_tables(study, plan, levels):
    write_scores(study, plan, levels)
    derived.write_report(study.root, plan)
    folder = study.root / "report/compare"
    tables = {path.stem: pd.read_csv(path) for path in folder.glob("tables/*.csv")}
    return (folder / "index.html").read_text(), tables


def test_only_the_newcomer_trains_and_meets_each_baseline(rival):
    before = {x: x.read_bytes() for x in rival.root.glob("results/published/**/*.*")}
    plan = planned(rival, seeds=10)
    assert {(x.config.method, x.config.rung) for x in plan.runs} == {("mine", x) for x in (0, 1, 2)}
    page, tables = page_and_tables(rival, plan, {"mine": 0.475})  # ten seeds average 0.5
    verdicts = tables["verdicts"].set_index("baseline")
    assert dict(verdicts["verdict"]) == {
        "ppo": "better",
        "rnd-tru": "no better",
        "ppo-oracle": "estimate",
    }
    assert list(verdicts["primary"].dropna()) == ["plain agent", "best baseline"]
    # Only its first five seeds rule out a lead of 0.1 over rnd-tru.
    assert list(verdicts["effect"]) == pytest.approx([0.4, -0.025, -0.4], abs=1e-3)
    ranking = tables["ranking"].set_index("method")
    assert dict(ranking["mean"].round(3)) == LEVELS | {"mine": 0.5}
    # Five seeds 0.01 apart have a standard error of 0.00707, and t(4) is 2.776.
    assert ranking.loc["ppo", "high"] == pytest.approx(0.1 + 0.01963, abs=1e-4)
    assert "mine was not tuned on clock" in page
    assert "ppo-oracle &" in (rival.root / "report/compare/tables/ranking.tex").read_text()
    assert before == {x: x.read_bytes() for x in rival.root.glob("results/published/**/*.*")}

    sources = pd.read_csv(rival.root / "report/compare/figures/curves.sources.csv")
    assert len(sources) == 3 * (10 + 3 * 5)
    for row in sources.itertuples():
        (manifest,) = (rival.root / row.record).glob("*.json")
        assert row.hash in manifest.read_text()


@pytest.mark.parametrize(
    ("own", "theirs", "said"),
    [
        (0, 0, "was not tuned on clock, so it may do better with --tune. Nor were the baselines"),
        (0, 3, "with --tune. The baselines' tuning: 3 runs of 100 steps at standard scale."),
        (2, 3, "unequal. mine: 2 runs of 100 steps at standard scale. Baselines: 3 runs of"),
        (2, 0, "Baselines: not tuned."),
        (3, 3, None),
    ],
)
def test_a_comparison_says_when_tuning_was_unequal(rival, own, theirs, said):
    def choice(runs):
        trials = [mock.Mock(scores=[0.5])] * runs
        return mock.Mock(trials=trials, steps=100, scale="standard") if runs else None

    results = Compared(rival.root, planned(rival))
    results.tuned = {key: choice(own if key[1] == "mine" else theirs) for key in results.tuned}
    notes = " ".join(comparison.notes(results))
    assert said in notes if said else "uned" not in notes and "uning" not in notes


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("methods/mine/steps", 150_000, "steps 150,000 against 3,000,000"),
        ("envs/clock/env", {"slip": 0.3}, "env.slip 0.3 against 0.1"),
    ],
)
def test_other_settings_give_way_to_the_published_unless_retraining(rival, path, value, named):
    usual = [run.config for run in planned(rival).runs]
    assert [run.config for run in planned(rival, retrain=True).runs] == usual
    rival.set(path, value)
    plan = planned(rival)
    assert [run.config for run in plan.runs] == usual
    assert named in plan.comparison.notes[-1] and "--retrain" in plan.comparison.notes[-1]

    again = planned(rival, retrain=True, methods="ppo", rungs=1)
    assert not again.comparison.published
    assert {run.config.method for run in again.runs} == {"ppo", "mine"}
    (shared,) = {json.dumps([run.config.steps, run.config.env]) for run in again.runs}
    assert shared != json.dumps([usual[5].steps, usual[5].env])


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"envs": "pointmaze"}, "No baselines .* on pointmaze. There are some on clock. --retrain"),
        ({"compare": "sac-tru"}, "No baselines are published for SAC"),
        ({"scale": "quick"}, "No baselines are published for PPO at quick scale"),
        ({"compare": "mien"}, "--method: unknown method 'mien'. Did you mean 'mine'"),
        ({"methods": "rnd-gru"}, "--against: 'rnd-gru' is no baseline"),
        ({"baselines": "tuning"}, "--baselines: tuning has no index.json"),
        ({"seeds": "5,10"}, "one number of seeds"),
        ({"most_seeds": 3}, "--most-seeds: is less than the 5 seeds"),
    ],
)
def test_what_cannot_be_matched_is_refused_with_its_cause(rival, selection, message):
    with pytest.raises(UserError, match=message):
        planned(rival, **selection)


def test_published_runs_of_another_task_or_of_an_unknown_one_are_no_baselines(rival):
    def edited(self, env):
        return {"digest": "edited", "opaque": False, "best_scores": []}

    with mock.patch.object(Identities, "task", edited):
        with pytest.raises(UserError, match="code of clock is not what the published runs had"):
            planned(rival)
        assert not planned(rival, retrain=True).comparison.published
    for manifest in rival.root.glob("results/published/**/*.json"):
        text = re.sub(r'("task_digest": ?)"\w+"', r"\1null", manifest.read_text())
        if manifest.name == "cell.json":
            text = text.replace('"format": 2', '"format": 1', 1)
        manifest.write_text(text)
    with pytest.raises(UserError, match="don't say how their task behaved"):
        planned(rival)


def test_a_baseline_meets_its_own_published_runs_once_it_differs_from_them(rival):
    plan = planned(rival, compare="rnd-tru", methods="rnd-tru", rungs=2)
    write_scores(rival, plan, {"rnd-tru": 0.5})
    verdict = next(pairwise_verdicts(Compared(rival.root, plan)))
    assert verdict.finding.note == "both sides are the same runs"
    rival.set("methods/rnd-tru/agent", {"name": "ppo", "epochs": 1})
    plan = planned(rival, compare="rnd-tru", methods="rnd-tru", rungs=2)
    tables = page_and_tables(rival, plan, {"rnd-tru": 0.7})[1]
    row = next(tables["verdicts"].itertuples())
    assert (row.baseline, row.effect) == ("rnd-tru (published)", pytest.approx(0.2, abs=1e-3))


def test_running_again_with_more_seeds_keeps_the_error_rate():
    pool = comparisons.tunings("plateau", normal, 100)
    for gap in (0, 0.1):
        assert comparisons.simulated(pool, normal, gap, 3, False, 100)["wrong"] <= 0.05
    assert comparisons.simulated(pool, normal, 0.5, 3, False, 20)["found"] > 0.9


def test_each_stage_has_its_share_of_alpha_and_seeds_between_wait():
    ours, theirs = np.tile([[0.4], [0.6]], (10, 1)), np.full((1000, 1), 0.5)
    # Ten seeds have a standard error of 1/30, and t(9) is 3.111 at 0.05 / 4 / 2.
    # They can miss a share of 0.3085, which would move their mean by half of that.
    rule = Rule("beats", Claims(), 0.05)
    for seeds in (10, 19):
        found = in_stages(ours[:seeds], theirs, rule)
        assert found.interval.high == pytest.approx(np.hypot(3.111 / 30, 0.1542), abs=1e-4)
    assert found.note == "seeds past 10 count once there are 20"
    # With 20 the two parts are 0.063 and 0.084, past the margin together. With 40, 0.046 and 0.044.
    assert seeds_to_decide(ours[:10], theirs, rule, False) == 40


def test_a_verdict_stands_when_later_seeds_would_leave_it_open():
    ours = np.vstack([np.full((10, 3), 0.9), np.full((10, 3), 0.1)])
    found = in_stages(ours, np.full((20, 3), 0.5), Rule("beats", Claims(), 0.05))
    assert (found.outcome, found.seeds) == ("supported", 10)


def rounds_of(study, levels, **selection):
    """Make up each round's runs, and return each round's seeds by method, and the last plan."""
    goal = study.goal("all", compare="mine", baselines="results/published", **selection)
    seeds = []
    while True:
        planned = next_round(study.root, goal)
        if planned.is_last:
            return seeds, planned.plan
        seeds.append({runs[0].config.method: len(runs) for runs in planned.plan.conditions})
        finish(study, planned.plan, lambda run: levels[run.config.method])


@pytest.mark.parametrize(
    ("level", "selection", "seeds"),
    [
        (0.95, {}, [5]),
        (0.5, {}, [5, 10, 20]),
        (0.5, {"most_seeds": 50}, [5, 10, 20, 40]),
        (0.5, {"methods": "ppo,ppo-oracle"}, [5]),
    ],
)
def test_seeds_are_added_only_while_a_primary_verdict_is_open(rival, level, selection, seeds):
    found, plan = rounds_of(rival, {"mine": level}, **selection)
    assert [x["mine"] for x in found] == seeds
    said = repr(ComparisonResult(Compared(rival.root, plan), rival.root))
    assert "On clock, mine is better than ppo" in said
    assert ("mine is worse than ppo-oracle: −0.4" in said) == ("methods" in selection)
    assert ("more seeds are unlikely to decide it" in said) == (len(seeds) > 1)


def test_baselines_that_are_trained_here_grow_only_while_their_own_verdict_is_open(rival):
    rival.set("methods/mine/steps", 150_000)
    levels = {"mine": 0.9, "ppo": 0.0, "rnd-tru": 0.75}
    found = rounds_of(rival, levels, retrain=True, methods="ppo,rnd-tru")[0]
    assert found == [dict.fromkeys(levels, 5), {"mine": 10, "ppo": 5, "rnd-tru": 10}]


def test_the_group_minigrid_gives_baselines_on_the_tasks_that_are_named(study):
    study.set("panels/minigrid/minigrid", {"envs": ["clock"], "methods": list(LEVELS)})
    publish_scores(study, LEVELS, "minigrid", scale="standard", seeds=5)
    study.set("methods/mine", MINE)
    with untraced():
        plan = planned(study, envs="clock", seeds=5)
        tables = page_and_tables(study, plan, {"mine": 0.7})[1]
        with pytest.raises(UserError, match="No baselines are published"):
            planned(study)  # which asks for Figure 4's tasks
    assert {run.config.method for run in plan.runs} == {"mine"}
    assert list(tables["verdicts"]["effect"]) == pytest.approx([0.6, 0.2, -0.2], abs=1e-3)


def test_a_missing_run_withholds_the_verdicts(rival):
    plan = planned(rival)
    write_scores(rival, plan, {"mine": 0.9})
    (rival.root / plan.runs[0].directory / "run.json").unlink()
    findings = [x.finding for x in pairwise_verdicts(Compared(rival.root, plan))]
    assert {(x.outcome, x.note) for x in findings} == {
        ("not judged", "mine has 15 runs, 1 missing")
    }


def test_choices_of_other_code_or_another_task_are_named_as_older(rival, capsys):
    file = rival.root / "tuning/standard.json"
    cells = json.loads(file.read_text())["cells"]
    for name in ("clock/ppo", "clock/ppo-e3b"):
        cells[name] |= {"spread": [cells[name]["chosen"]] * 12, "digest": "of other code"}
    file.write_text(json.dumps({"format": 2, "cells": cells}))
    shutil.rmtree(rival.root / "results/published")
    shutil.rmtree(rival.root / "results/elsewhere")
    publish_scores(rival, LEVELS, scale="standard", seeds=5)
    selection = {"compare": "ppo-e3b", "baselines": "results/published", "methods": "ppo"}
    compare("ppo-e3b", baselines="results/published", against="ppo", dry_run=True)
    said = capsys.readouterr().out
    assert "Tuned on older code or other settings: clock/ppo-e3b." in said
    assert "--tune first" in said
    page = page_and_tables(rival, rival.plan(**selection), {"ppo-e3b": 0.5})[0]
    assert "Tuned on older code or other settings: clock/ppo-e3b, clock/ppo." in page
    with mock.patch("rrm.pipeline.comparison_plan.outdated_choices", return_value=[]):
        assert rival.plan(**selection).outdated_choices == []
        rival.set("envs/clock/env", {"slip": 0.3})
        assert rival.plan(**selection).outdated_choices == ["clock/ppo-e3b"]


def test_sigterm_stops_the_workflow_and_its_trainers_after_a_checkpoint(study):
    study.replace("ppo: {steps: 4096,", "ppo: {steps: 1e9,")
    arguments = shlex.split("--method rnd-tru --scale smoke --retrain --against ppo --cores 1")
    process = study.start("rrm", "compare", *arguments)
    wait_for(lambda: any(x.progress() for x in Work.all(study.root)) or process.poll() is not None)
    started = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 128 + signal.SIGTERM, output
    assert [x for x in started if x.is_running() and x.status() != psutil.STATUS_ZOMBIE] == []
    assert any(work.checkpoint.exists() for work in Work.all(study.root))


def test_the_cost_and_the_offer_to_tune_come_before_any_training(rival, capsys):
    assert compare("mine", baselines="results/published", dry_run=True) is None
    said = capsys.readouterr().out
    assert re.search(r"--tune .*: 24 runs, 72,000,000 steps, about \d+ core-minutes", said)
    assert re.search(r"To train: 15 runs, 45,000,000 steps, about \d+ core-minutes", said)
    assert "up to 20. At most: 60 runs, 180,000,000 steps" in said
    compare("mine", baselines="results/published", seeds=1, dry_run=True)
    assert "No verdict can follow from fewer than 5 seeds." in capsys.readouterr().out
    assert not rival.runs()


def test_the_tutorial_runs_as_written(study, monkeypatch):
    """This is at `smoke` scale, which has no published runs."""

    def workflow(target, selection, arguments):
        """Do the jobs here, where they start sooner. The notebook's test has the real workflow."""
        shutil.rmtree(study.root / ".rrm/plans", ignore_errors=True)
        plan = study.work(target, **selection)
        if target == "tune":
            study.choose(**selection)
        else:
            derived.write_report(study.root, plan)
        return 0

    monkeypatch.setattr(rrm.pipeline.compare, "_workflow", workflow)
    text = (CHECKOUT / "docs/tutorial.md").read_text()
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    commands = [x for kind, block in blocks if kind == "sh" for x in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in commands]
    for command in (command for command in commands if command[0] != "pip"):
        if command[0] == "cd":
            study.root /= command[1]
            (study.root / "my_bonus.py").write_text(next(x for k, x in blocks if k == "python"))
            study.replace(
                "\nmethods:\n", "\nmethods:\n" + next(x for k, x in blocks if k == "yaml")
            )
        elif command[1] == "compare":
            small = ["--scale", "smoke", "--env", "clock", "--retrain", "--against", "ppo"]
            said = study.rrm(*command[1:], *small, "--rungs", 0, "--seeds", 1, "--cores", 2)
            assert "against ppo, trained here" in said
            assert "On clock, ppo-mine is not judged against ppo" in said
            page = (study.root / "report/compare/index.html").read_text()
            assert "ppo-mine against the baselines" in page
            assert ("ppo-mine was not tuned" in page) == ("--tune" not in command)
            assert "bonus/above_average, which ppo-mine logs itself" in page
        elif command[1] == "check":
            said = study.rrm(*command[1:], "--env", "clock,pointmaze")
            assert "my_bonus:Surprise passes, with: discrete actions, images, vectors." in said
            assert "declines pointmaze: it keeps an average" in said
        elif command[0] == "rrm":
            study.rrm(*command[1:])
        else:
            study.run(*command)
    assert sum(command[1] == "compare" for command in commands) == 2

    monkeypatch.chdir(study.root)
    study.rrm("sync")
    client = store.open_client()
    for experiment in (store.EXPERIMENT, store.METHODS_EXPERIMENT):
        runs = client.search_runs(
            [store.open_experiment(client, experiment)], "tags.method = 'ppo-mine'"
        )
        assert 0 < runs[0].data.metrics["bonus/above_average"] < 1

    study.set("scales/smoke/only_envs", ["clock", "pointmaze"])
    plan = study.untraced_plan(compare="ppo-mine", scale="smoke", retrain=True, methods="ppo")
    assert {run.config.task for run in plan.runs} == {"clock"}
    assert "ppo-mine declines pointmaze" in plan.comparison.notes[0]
