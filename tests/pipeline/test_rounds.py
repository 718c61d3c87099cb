"""Work that earlier results call for: further seeds, and the survivors of a sweep."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from rrm.config.choices import load_choices
from rrm.config.errors import UserError
from rrm.pipeline.choose import choose
from rrm.pipeline.publishing import store
from rrm.pipeline.rounds import next_round, whole_scale
from rrm.records import published
from rrm.records.computation import write_computation
from tests.records_on_disk import write_flat, write_score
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
    study.set("scales/ladder", scale)
    study.set("scale", "ladder")
    with untraced():
        yield study


def finish(study, plan, score):
    for item in plan.computations:
        write_computation(study.root / item.directory, {}, {})
    for run in plan.runs:
        if not (study.root / run.directory).exists():
            write_score(study.root, run, score(run))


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
        "sac-tru": ("inconclusive", 5),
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


def test_a_panel_is_tuned_with_its_own_settings_and_keeps_the_choice_to_itself(ladder):
    turns = [{"env.horizon": 40}, {"env.horizon": 30}]
    short = {"envs": "clock", "methods": "rnd-tru", "vary": {"env.horizon": [30, 35, 40]}}
    short |= {"set": {"bonus": {"scale": 0.5}, "steps": 1000}, "tune_on": turns}
    plain = {"envs": "pointmaze", "methods": "ppo", "tune_on": [{"rung": 2}]}
    ladder.set("scales/ladder/panels/second", {"short": short, "plain": plain, "again": plain})
    selection = {"groups": "second"}
    goal = ladder.goal("tune", **selection)
    for _ in range(3):
        last = next_round(ladder.root, goal)
        for run in (x for x in last.plan.runs if not (ladder.root / x.directory).exists()):
            write_flat(ladder.root, run, run.point["agent.entropy"])
    assert [sweep.name for sweep in goal.sweeps] == ["clock/rnd-tru/short", "pointmaze/ppo"]
    runs = [run.config for run in goal.sweeps[0].trials[0]]
    assert [run.env["horizon"] for run in runs] == [40, 30] * 3
    assert {(run.steps, run.bonus["scale"]) for run in runs} == {(500, 0.5)}
    assert (last.is_last, len(last.plan.runs)) == (True, 2 * 24)
    (ladder.root / ".rrm").mkdir(exist_ok=True)
    for sweep in goal.sweeps:
        choose(ladder.root, "ladder", sweep)
    entropies = {
        (condition.panel, condition.config.agent["entropy"])
        for condition in ladder.conditions(methods="ppo,rnd-tru")
    }
    assert entropies == {("figure-4", 0.03), ("short", 0.088), ("plain", 0.088), ("again", 0.088)}
    assert ladder.round("tune", **selection).plan.runs == []
    assert ladder.plan().outdated_choices == []
    ladder.set("scales/ladder/panels/second/short/set/steps", 2000)
    assert ladder.plan().outdated_choices == ["clock/rnd-tru/short"]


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


def test_every_method_tunes_its_entropy_in_24_runs_and_a_lucky_start_doesnt_win(ladder):
    def score(run):
        lucky = run.point["agent.entropy"] < 0.001 and run.config.seed == 1_000_000
        return 0.9 if lucky and run.config.rung == 1 else 5 * run.point["agent.entropy"]

    sizes, selection = [], {"methods": "ppo,rnd-tru,ppo-oracle"}
    goal = ladder.goal("tune", **selection)
    while not (planned := next_round(ladder.root, goal)).is_last:
        finish(ladder, planned.plan, score)
        sizes.append((len(planned.plan.runs), {run.config.rung for run in planned.plan.runs}))
    finish(ladder, planned.plan, score)
    assert sizes == [(3 * 10, {1}), (3 * 18, {0, 1, 2})]
    (ladder.root / ".rrm").mkdir(exist_ok=True)
    for sweep in goal.sweeps:
        choose(ladder.root, "ladder", sweep)
    choices = load_choices(ladder.root, ["ladder"]).cells
    assert len(choices) == 3
    for choice in choices.values():
        assert sorted(len(trial.scores) for trial in choice.trials) == [1] * 6 + [3, 3, 6, 6]
        assert choice.chosen["agent.entropy"] == 0.088
        assert "agent.entropy" in choice.at_an_edge()
    assert ladder.round("tune", **selection).plan.runs == []
    assert {c.config.agent["entropy"] for c in ladder.conditions(**selection)} == {0.088}


@pytest.mark.parametrize(
    ("lengths", "ppo", "sac"),
    [
        ({"rocksample/sac": 1}, 1_500_000, 750_000),
        ({"clock/sac": 1}, 1_500_000, 1_500_000),
        ({"clock": 0.1, "clock/sac": 1}, 300_000, 1_500_000),
    ],
)
def test_a_task_or_one_agent_on_it_is_tuned_at_a_length_of_its_own(ladder, lengths, ppo, sac):
    ladder.set("scales/ladder/tuning", {"lengths": lengths})
    runs = ladder.round("tune", methods="ppo,sac-tru").plan.runs
    assert {(x.config.method, x.config.steps) for x in runs} == {("ppo", ppo), ("sac-tru", sac)}


def test_a_round_is_the_last_once_no_result_can_call_for_seeds(ladder):
    goal, found = ladder.goal("all"), []
    for _ in range(3):
        planned = next_round(ladder.root, goal)
        finish(ladder, planned.plan, by_method)
        found.append((len(planned.plan.runs), planned.is_last))
    assert found == [(90, False), (90 + 2 * 3 * 5, False), (120, True)]
