"""Earlier results call for further seeds."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from rrm.config.errors import UserError
from rrm.pipeline.publishing import store
from rrm.pipeline.rounds import next_round, whole_scale
from rrm.records import published
from tests.records_on_disk import finish
from tests.studies_on_disk import untraced

CLAIM = """
  {0}: {{source: ours, section: "1", wording: "{0} beats {1}", compare:
    {{panels: figure-4, envs: clock, measure: area, methods: {0}, relation: beats, other: {1}}}}}"""
# With 3 rungs the interval is about ±0.15 at 5 seeds, and ±0.08 at 10.
SCORES = {"ppo": 0.3, "rnd-tru": 0.8, "rnd-gru": 0.4, "rnd-fc": 0.23, "sac": 0, "sac-tru": 0}


@pytest.fixture
def ladder(study):
    (study.root / "tuning/standard.json").unlink()  # these tests make their own choices
    pairs = [("rnd-tru", "ppo"), ("rnd-gru", "ppo"), ("sac-tru", "sac"), ("rnd-fc", "ppo")]
    (study.root / "claims.yaml").write_text("claims:" + "".join(CLAIM.format(*x) for x in pairs))
    scale = {"extends": "standard", "groups": "exploration", "only_envs": "clock"}
    scale |= {"only_methods": [*SCORES], "computations": {"bonus-map": {"envs": []}}}
    study.set("scales/ladder", scale | {"seeds": [5, 10, 20, 40], "rungs": [0, 1, 2]})
    study.set("scale", "ladder")
    with untraced():
        yield study


def by_method(run):
    return SCORES[run.config.method] + 0.004 * (run.config.seed % 5)


def seeds_of(plan):
    return {runs[0].config.method: len(runs) for runs in plan.conditions}


def plans(study, score=by_method):
    """Each round's, as the workflow would go through them."""
    found = []
    while (plan := study.round().plan) not in found:
        finish(study, plan, score)
        found.append(plan)
    return found


def test_seeds_go_only_to_open_verdicts_and_follow_from_the_records(ladder):
    first, *_, last = plans(ladder)
    assert set(seeds_of(first).values()) == {5}
    assert seeds_of(last) == seeds_of(first) | {"ppo": 10, "rnd-gru": 10}
    found = {
        v.name: (v.finding.outcome, v.finding.seeds) for v in judge(Results(ladder.root, last))
    }
    assert found == {
        "rnd-tru": ("supported", 5),
        "rnd-gru": ("supported", 10),
        "rnd-fc": ("no effect", 5),
        "sac-tru": ("untestable", 5),
    }
    shutil.rmtree(ladder.root / last.runs[7].directory)
    assert ladder.round().plan == last
    shutil.rmtree(ladder.root / last.runs[0].directory)
    assert ladder.round().plan == first
    assert set(seeds_of(ladder.round(seeds=6).plan).values()) == {6}


@pytest.mark.parametrize(("extra_runs", "raised"), [(29, []), (44, ["ppo", "rnd-gru"])])
def test_scarce_seeds_go_to_the_verdict_that_is_nearest(ladder, extra_runs, raised):
    ladder.set("scales/ladder/extra_runs", extra_runs)
    last = plans(ladder, lambda run: by_method(run) + 0.12 * (run.config.method == "rnd-fc"))[-1]
    assert [method for method, seeds in seeds_of(last).items() if seeds > 5] == raised


def test_a_group_with_its_own_allowance_neither_shares_it_nor_waits_for_the_others(ladder):
    claims = (ladder.root / "claims.yaml").read_text()
    twin = CLAIM.format("rnd-gru", "ppo").replace("figure-4", "twin").replace("rnd-gru:", "twin:")
    (ladder.root / "claims.yaml").write_text(claims + twin)
    panel = {"envs": "clock", "methods": "ppo,rnd-gru", "rungs": [0, 1, 2], "set": {"steps": 1000}}
    ladder.set("scales/ladder/panels/second/twin", panel)

    def seeds(allowance, finished):
        ladder.set("scales/ladder/extra_runs", allowance)
        plan = ladder.plan()
        finish(ladder, replace(plan, runs=[x for x in plan.runs if x.group in finished]), by_method)
        grown = ladder.round().plan
        return {x[0].group: len(x) for x in grown.conditions if x[0].config.method == "ppo"}

    assert seeds(60, ["second"]) == {"exploration": 5, "second": 5}
    assert seeds({"second": 30}, ["second"]) == {"exploration": 5, "second": 10}
    both = ["exploration", "second"]
    assert sorted(seeds(30, both).values()) == [5, 10]
    assert seeds({"Exploration": 29, "all": 30}, both) == {"exploration": 5, "second": 10}
    with pytest.raises(UserError, match=r"extra_runs\.secnod: unknown group.*mean 'second'"):
        seeds({"secnod": 30}, both)


def test_a_group_that_runs_only_when_named_is_published_from_then_on(ladder):
    ladder.set("scales/ladder/panels/held-out/held-out", {"envs": "pointmaze", "methods": "ppo"})

    def groups(**selection):
        return {
            run.group for run in whole_scale(ladder.root, ladder.goal("publish", **selection)).runs
        }

    assert groups() == {"exploration"}
    named = {"groups": "held-out"}
    assert {x.group for x in ladder.round("publish", **named).plan.runs} == {"held-out"}
    published.write_index(ladder.root, whole_scale(ladder.root, ladder.goal("publish", **named)))
    assert groups() == groups(envs="clock") == {"exploration", "held-out"}


def test_published_records_alone_give_the_same_seeds_and_none_is_dropped(ladder):
    last = plans(ladder)[-1]
    published.write_index(ladder.root, last)
    publishing = ladder.round("publish")
    for product in publishing.products:
        store(ladder.root, publishing.to_publish, Path(product).parent)
    shutil.rmtree(ladder.root / "results/runs")
    for claims in (None, "claims: {}"):
        if claims:
            (ladder.root / "claims.yaml").write_text(claims)
        assert ladder.round("publish").products == {}
        assert ladder.round("publish", methods="ppo").products == {}
    assert published.read_index(ladder.root).seed_schedules == {
        "exploration/figure-4": [5, 10, 20, 40]
    }


def test_controls_get_as_many_seeds_as_the_methods_that_they_judge(ladder):
    ladder.set("scales/ladder/only_methods", [*SCORES, "ppo-oracle", "ppo-placebo", "sac-oracle"])
    last = plans(ladder, lambda run: by_method(run) if run.config.method in SCORES else 0.5)[-1]
    raised = {method for method, seeds in seeds_of(last).items() if seeds == 10}
    assert raised == {"ppo", "rnd-gru", "ppo-oracle", "ppo-placebo"}


def test_an_agent_may_have_rungs_of_its_own_and_a_group_seeds_of_its_own(ladder):
    ladder.set("scales/ladder/rungs", {"all": 0, "clock": [0, 1], "clock/sac": [3, 4]})
    ladder.set("scales/ladder/seeds", {"all": 3, "exploration": [2, 4]})
    found = {
        (x.config.method, x.config.rung, x.seeds) for x in ladder.conditions(methods="ppo,sac")
    }
    assert found == {("ppo", 0, 2), ("ppo", 1, 2), ("sac", 3, 2), ("sac", 4, 2)}
    assert {x.config.method for x in ladder.round("publish", rungs=3).plan.runs} == {
        "sac",
        "sac-tru",
    }
    ladder.set("scales/ladder/rungs", {"clock/sax": 3})
    with pytest.raises(UserError, match=r"rungs\.clock/sax: unknown agent.*mean 'sac'"):
        ladder.plan()


def test_a_round_is_the_last_once_no_result_can_call_for_seeds(ladder):
    goal, found = ladder.goal("all"), []
    for _ in range(3):
        planned = next_round(ladder.root, goal)
        finish(ladder, planned.plan, by_method)
        found.append((len(planned.plan.runs), planned.is_last))
    assert found == [(90, False), (90 + 2 * 3 * 5, False), (120, True)]
