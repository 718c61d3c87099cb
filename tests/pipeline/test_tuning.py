"""Tuning goes from made-up runs to choices, and from those to seeds, verdicts and records."""

import json
import math
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rrm
from rrm.analysis.luck import LEFT_OUT
from rrm.analysis.published import Published
from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from rrm.config.choices import load_choices
from rrm.pipeline.choose import choices_of
from rrm.pipeline.publishing import store
from rrm.pipeline.single import configure
from rrm.records import published
from rrm.report import threats, tuning
from rrm.report.document import Chapter
from tests.records_on_disk import finish, write_example
from tests.studies_on_disk import untraced

RND = ["rnd-fc", "rnd-gru", "rnd-tru"]
CLAIM = """
  {0}-{1}: {{source: ours, section: "1", wording: "{0} beats {1}", compare:
    {{panels: figure-4, envs: clock, measure: area, methods: {0}, relation: beats, other: {1}}}}}"""


@pytest.fixture
def small(study):
    (study.root / "tuning/standard.json").unlink()
    claims = CLAIM.format("rnd-tru", "rnd-gru") + CLAIM.format("rnd-tru", "ppo")
    (study.root / "claims.yaml").write_text("claims:" + claims)
    scale = {"extends": "standard", "groups": "exploration", "only_envs": "clock", "rungs": 0}
    scale |= {"only_methods": ["ppo", *RND], "computations": {"bonus-map": {"envs": []}}}
    study.set("scales/small", scale)
    study.set("scale", "small")
    (study.root / ".rrm").mkdir(exist_ok=True)
    with untraced():
        yield study


def by_scale(run, best=0.3):
    """The score is highest at a bonus's scale of `best`, and has some noise."""
    noise = np.random.default_rng(int(run.hash, 16)).normal(0, 0.05)
    return 0.7 + noise - 0.02 * math.log(run.point.get("bonus.scale", best) / best) ** 2


def tune(study, score=by_scale, **selection):
    planned = study.round("tune", **selection)
    assert planned.is_last
    finish(study, planned.plan, score)
    study.choose(**selection)
    return planned.plan.runs, load_choices(study.root, ["small"]).cells


def test_siblings_are_tuned_together_though_one_is_named_and_then_need_no_runs(small):
    runs, choices = tune(small, methods="rnd-tru")
    assert len({repr(run.point) for run in runs}) == len(runs) == 3 * 24
    assert {(run.config.steps, run.config.rung) for run in runs} == {(3_000_000, 0)}
    assert [*choices] == [f"clock/{method}" for method in RND]
    for choice in choices.values():
        assert (choice.fitted_to, choice.fitted_runs) == ([*choices], 72)
        assert choice.spread == choices["clock/rnd-tru"].spread
        assert 0.15 < choice.chosen["bonus.scale"] < 0.6
    assert small.round("tune", methods="rnd-fc").plan.runs == []


def test_a_memory_that_needs_other_settings_gets_them(small):
    choices = tune(small, lambda x: by_scale(x, 0.01 if x.config.method == "rnd-fc" else 1))[1]
    assert choices["clock/rnd-fc"].fitted_to == ["clock/rnd-fc"]
    assert choices["clock/rnd-gru"].fitted_to == ["clock/rnd-gru", "clock/rnd-tru"]
    scales = [choices[f"clock/{method}"].chosen["bonus.scale"] for method in RND]
    assert scales[0] < 0.03 and 0.3 < scales[1] == scales[2]


def test_a_new_sibling_borrows_the_others_trials_and_changes_none_of_their_choices(small):
    before = tune(small)[1]
    small.set("methods/mine", {"extends": "rnd-tru", "memory": "trace"})
    goal = small.goal("tune", methods="mine")
    runs, after = tune(small, methods="mine")
    assert {run.config.method for run in runs} == {"mine"}
    assert after["clock/mine"].fitted_runs == 4 * 24
    assert {name: after[name] for name in before} == before
    # A row that behaves alike has the same runs, which count once.
    twins = [*goal.sweeps, replace(goal.sweeps[0], name="clock/copy")]
    assert choices_of(small.root, "small", twins, goal.plan.choices)["clock/copy"].fitted_runs == 96


def test_a_diverged_trial_counts_as_the_worst(small):
    runs = small.round("tune", methods="ppo").plan.runs
    for run in runs:
        entropy = run.point["agent.entropy"]
        scores = dict.fromkeys(("return", "discounted_return"), math.log(entropy))
        curve, status = (
            [{"step": 1, "episodes": 1} | scores],
            ("finished", "diverged")[entropy > 0.02],
        )
        write_example(small.root / run.directory, curve, scores, run.config, status, run.identity)
    assert tune(small, methods="ppo")[1]["clock/ppo"].chosen["agent.entropy"] < 0.02


def test_a_panel_is_tuned_with_its_own_settings_and_keeps_the_choice_to_itself(small):
    turns = [{"env.horizon": 40}, {"env.horizon": 30}]
    short = {"envs": "clock", "methods": "rnd-tru", "vary": {"env.horizon": [30, 35, 40]}}
    short |= {"set": {"bonus": {"scale": 0.5}, "steps": 1000}, "tune_on": turns}
    plain = {"envs": "clock", "methods": "ppo", "tune_on": [{"rung": 2}]}
    small.set("scales/small/panels/second", {"short": short, "plain": plain, "again": plain})
    runs, choices = tune(small, lambda x: math.log(x.point["agent.entropy"]), groups="second")
    assert [*choices] == ["clock/ppo", "clock/rnd-tru/short"]
    own = [run.config for run in runs if run.panel == "short"]
    assert [config.env["horizon"] for config in own] == [40] * 12 + [30] * 12
    assert {(config.steps, config.bonus["scale"]) for config in own} == {(1000, 0.5)}
    high = {
        (x.panel, x.config.method): x.config.agent["entropy"] > 0.04
        for x in small.conditions(methods="ppo,rnd-tru")
    }
    assert [place for place in high if not high[place]] == [("figure-4", "rnd-tru")]
    assert "agent.entropy" in choices["clock/ppo"].at_an_edge()
    assert small.plan().outdated_choices == []
    small.set("scales/small/panels/second/short/set/steps", 2000)
    assert small.plan().outdated_choices == ["clock/rnd-tru/short"]


def test_seeds_take_the_spread_in_turn_through_every_stage_and_into_published_records(small):
    choice = tune(small)[1]["clock/rnd-tru"]
    small.set("scales/small/seeds", [5, 30])
    for _ in range(2):
        plan = small.round().plan
        finish(small, plan, lambda run: 0.3 + 0.1 * (run.config.seed % 5))
    published.write_index(small.root, plan)
    publishing = small.round("publish")
    for product in publishing.products:
        store(small.root, publishing.to_publish, Path(product).parent)
    read = next(x for x in Published(small.root).conditions if x.method == "rnd-tru")
    for runs in (plan.runs, published.read_index(small.root).runs, read.runs):
        own = [run.config for run in runs if run.config.method == "rnd-tru"]
        assert [x.seed for x in own] == list(range(30))
        assert all(choice.spread[x.seed % 12].items() <= x.flat().items() for x in own)
    assert [run.hash for run in small.plan(seeds=30, methods="rnd-tru").runs] == [
        run.hash for run in read.runs
    ]
    table = rrm.load_results(small.root).query("method == 'rnd-tru' and scales == 'small'")
    scales = table.sort_values("seed")["bonus.scale"]
    assert [*scales] == [choice.spread[seed % 12]["bonus.scale"] for seed in range(30)]


def test_one_run_and_a_scale_without_verdicts_have_the_single_best(small):
    chosen = tune(small)[1]["clock/rnd-tru"].chosen
    small.set("scales/small/verdicts", False)
    with chdir(small.root):
        configs = [configure("clock", "rnd-tru", seed=3)]
    configs += [run.config for run in small.plan(methods="rnd-tru").runs]
    assert all(chosen.items() <= config.flat().items() for config in configs)


def test_a_lead_within_tunings_luck_is_no_verdict_though_the_former_rule_gave_one(small):
    tune(small)
    plan = small.plan(seeds=40)
    leads = {"rnd-tru": 0.12}
    finish(
        small,
        plan,
        lambda x: (
            0.4
            + leads.get(x.config.method, 0)
            + 0.1 * (-1) ** x.config.seed * (1 if x.config.method != "ppo" else -1)
        ),
    )
    sibling, plain = (verdict.finding for verdict in judge(Results(small.root, plan)))
    assert (sibling.outcome, sibling.former) == ("supported", "supported")
    assert (plain.outcome, plain.former, plain.note) == ("inconclusive", "supported", "")


def test_runs_from_before_their_tuning_are_a_threat_until_they_are_replaced(small, tmp_path):
    def publish():
        finish(small, small.plan(), lambda run: 0.5 + 0.01 * run.config.seed)
        publishing = small.round("publish")
        for product in publishing.products:
            store(small.root, publishing.to_publish, Path(product).parent)

    def threats_named():
        published.write_index(small.root, small.plan())
        chapter = Chapter(tmp_path / "page", "threats", "Threats", small.root)
        threats.write(chapter, Published(small.root))
        return str(chapter.blocks)

    small.set("scales/small/seeds", 5)
    publish()
    tune(small, methods="rnd-tru")
    assert "luck. In 3 of Figure 4's 4 pairs" in threats_named()
    publish()
    assert "luck" not in threats_named()


def test_a_choice_by_halving_is_used_named_and_kept_when_tuning_replaces_it(small, tmp_path):
    tune(small)
    file = small.root / "tuning/small.json"
    stored = json.loads(file.read_text())
    old = stored["cells"]["clock/ppo"] | {"spread": [], "digest": "halving"}
    file.write_text(json.dumps({"format": 2, "cells": stored["cells"] | {"clock/ppo": old}}))
    plan = small.plan()
    finish(small, plan, lambda run: 0.5 + 0.01 * run.config.seed)
    entropies = {x.config.agent["entropy"] for x in plan.runs if x.config.method == "ppo"}
    assert entropies == {old["chosen"]["agent.entropy"]}
    results = Results(small.root, plan)
    assert [LEFT_OUT in verdict.finding.note for verdict in judge(results)] == [False, True]
    chapter = Chapter(tmp_path / "page", "tuning", "Tuning", small.root)
    tuning.write(chapter, results)
    assert "halving, whose luck no interval includes: clock/ppo." in str(chapter.blocks)
    assert "ppo" in set(pd.read_csv(tmp_path / "page/tables/tuning.csv")["method"])
    assert (tmp_path / "page/figures/tuning-clock-ppo.png").exists()  # of the other methods
    assert tune(small)[1]["clock/ppo"].spread
    (kept,) = small.root.glob(".rrm/replaced/tuning/*.json")
    assert json.loads(kept.read_text())["cells"] == {"clock/ppo": old}
