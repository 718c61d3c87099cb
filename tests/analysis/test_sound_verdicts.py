"""Whatever is wrong with the records, a verdict is right or is withheld with the cause."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rrm.analysis import aggregates
from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from rrm.records.published import PublishedRun
from tests.records_on_disk import exact_clock
from tests.studies_on_disk import Study

TASKS, METHODS, MOST_SEEDS = ("clock", "short"), ("ppo", "rnd-tru"), 8
CLAIMS = """
claims:
  mine:
    source: me
    section: s
    wording: w
    compare: {panels: figure-4, envs: [clock, short], measure: area, methods: rnd-tru,
              relation: beats, other: ppo}
"""
CAUSES = {
    "missing": "1 missing",
    "scoreless": "1 without a score",
    "repeated": "same runs on several rungs",
    "shared": "both sides are the same runs",
    "other task": "the task's code or data differ",
}


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("sound"))
    study.write("claims.yaml", CLAIMS)
    (study.root / "tuning/standard.json").unlink()
    study.set("envs/clock/ladder", [{"horizon": 7}])
    study.set("envs/short", {"env": "clock", "ladder": [{"horizon": 8}]})
    study.set("scales/smoke/envs/short", {"env": {"horizon": 5, "modulus": 3}})
    study.set("scales/smoke/set/ppo/steps", 25 * 256)  # an iteration for each stretch of the curve
    study.set("scales/smoke/verdicts", True)
    selection = {"envs": [*TASKS], "methods": [*METHODS], "rungs": [0, 1], "seeds": MOST_SEEDS}
    return study.root, study.untraced_plan(groups="exploration", **selection)


def flat_run(planned, level, stretches=25, **changed):
    """It scores `level` throughout, or diverges after fewer than 25 stretches."""
    low, high = exact_clock(planned.config.env, "discounted_return")
    scores = {"discounted_return": low + level * (high - low)}
    curve = [{"step": 256 * (x + 1), "episodes": 1} | scores for x in range(stretches)]
    record = {
        "hash": planned.hash,
        "task_digest": planned.identity.task_digest,
        "episodes_counted_at": "start",
        "status": "finished" if stretches == 25 else "diverged",
        "final": scores,
    }
    return PublishedRun(planned.directory, record | changed, planned.config, curve)


class InMemory(Results):
    def __init__(self, root, plan, runs):
        self.stored = runs
        super().__init__(root, plan)

    def _seeds(self, planned):
        return [self.stored[place(x)] for x in planned if place(x) in self.stored]


def place(run):
    return run.config.task, run.config.method, run.config.rung, run.config.seed


places = st.tuples(*map(st.sampled_from, (TASKS, METHODS, (0, 1), range(5))))
FIRST = ("clock", "rnd-tru", 0, 0)


@settings(max_examples=40)
@given(
    counts=st.lists(st.integers(5, MOST_SEEDS), min_size=4, max_size=4),
    divergences=st.dictionaries(places, st.integers(0, 24), max_size=6),
    fault=st.none() | st.tuples(st.sampled_from(list(CAUSES)), places),
    noise=st.integers(0, 1000),
)
@example([5, 8, 6, 7], {FIRST: 1}, None, 0)
@example([5] * 4, {}, ("missing", FIRST), 0)
@example([5] * 4, {}, ("scoreless", FIRST), 0)
@example([5] * 4, {}, ("repeated", FIRST), 0)
@example([5] * 4, {}, ("shared", FIRST), 0)
@example([5] * 4, {}, ("other task", FIRST), 0)
def test_no_verdict_counts_a_run_twice_drops_one_or_mixes_tasks(
    planned, counts, divergences, fault, noise
):
    root, plan = planned
    seeds = dict(zip([(x, y) for x in TASKS for y in METHODS], counts, strict=True))
    plan = replace(plan, runs=[x for x in plan.runs if x.config.seed < seeds[place(x)[:2]]])
    by_place = {place(run): run for run in plan.runs}
    levels = dict(zip(by_place, np.random.default_rng(noise).random(len(by_place)), strict=True))
    runs = {at: flat_run(x, levels[at], divergences.get(at, 25)) for at, x in by_place.items()}
    kind, at = fault or (None, (None,))
    if kind == "missing":
        del runs[at]
    elif kind == "scoreless":
        runs[at] = flat_run(by_place[at], math.nan)
    elif kind == "other task":
        runs[at] = flat_run(by_place[at], 1, hash="older", task_digest="older")
    elif kind:
        task, method, rung, seed = at
        other_method = METHODS[method == METHODS[0]]
        twin = (method, 1 - rung) if kind == "repeated" else (other_method, rung)
        runs[at] = flat_run(by_place[at], 1, hash=by_place[task, *twin, seed].hash)
    results = InMemory(root, plan, runs)

    def by_hand(task, method):
        own = [x for x in by_place if x[:2] == (task, method)]
        return np.mean([levels[x] * divergences.get(x, 25) / 25 for x in own])

    verdicts = judge(results)
    assert [verdict.task for verdict in verdicts] == list(TASKS)
    for verdict in verdicts:
        task, found = verdict.task, verdict.finding
        if task == at[0]:
            assert found.outcome == "not judged"
            assert CAUSES[kind] in found.note
            continue
        effect = by_hand(task, "rnd-tru") - by_hand(task, "ppo")
        assert found.interval.value == pytest.approx(effect)
        assert found.seeds == min(seeds[task, method] for method in METHODS)
        diverged = sum(x[0] == task for x in divergences)
        assert ("diverged" in found.note) == bool(diverged)
        assert f"{diverged} run" in found.note or not diverged

    common = on_common_tasks(results, results.conditions, "area")
    if kind != "shared":  # two rows may behave alike, and each has its own aggregate
        assert (at[1] in common.left_out) if kind else not common.left_out
        for method, scores in common.scores.items():
            mean = np.mean([by_hand(task, method) for task in TASKS])
            assert aggregates.mean_over_tasks(scores).value == pytest.approx(mean)


tasks = st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=5), min_size=2, max_size=2)


@settings(max_examples=10)
@given(tasks, tasks, st.integers(2, 4))
def test_no_aggregate_depends_on_how_many_seeds_a_task_has(first, second, times):
    def values(ours, theirs):
        ours, theirs = ([np.array(x, float) for x in side] for side in (ours, theirs))
        found = [
            aggregates.mean_over_tasks(ours).value,
            aggregates.interquartile_mean(ours).value,
            aggregates.probability_of_improvement(ours, theirs).value,
        ]
        return list(map(float, found))

    more = values([first[0] * times, first[1]], [second[0], second[1] * times])
    assert more == pytest.approx(values(first, second))


def test_runs_that_all_diverge_early_support_nothing(planned):
    root, plan = planned
    runs = {
        place(x): flat_run(x, 0.8, 1) if x.config.method == "rnd-tru" else flat_run(x, 0.3)
        for x in plan.runs
    }
    found = judge(InMemory(root, plan, runs))[0].finding
    assert found.interval.value == pytest.approx(0.8 / 25 - 0.3)
    assert found.outcome == "contradicted"
    assert found.note == "16 runs diverged, and score as a random policy from then on"


@pytest.mark.parametrize(("lost", "outcome"), [(2, "not judged"), (6, "supported")])
def test_a_stage_needs_its_own_seeds_and_no_later_ones(planned, lost, outcome):
    root, plan = planned
    plan = replace(plan, seed_schedules={"exploration/figure-4": [5, MOST_SEEDS]})
    runs = {place(x): flat_run(x, 0.9 if x.config.method == "rnd-tru" else 0) for x in plan.runs}
    del runs["clock", "ppo", 1, lost]
    assert judge(InMemory(root, plan, runs))[0].finding.outcome == outcome


def test_two_names_for_one_task_count_once_in_an_aggregate(planned):
    root, plan = planned
    clock = [run for run in plan.runs if run.config.task == "clock"]
    again = [replace(x, config=x.config.model_copy(update={"task": "again"})) for x in clock]
    plan = replace(plan, runs=clock + again)
    results = InMemory(root, plan, {place(x): flat_run(x, 0.5) for x in plan.runs})
    assert on_common_tasks(results, results.conditions, "area").tasks == ["clock"]
