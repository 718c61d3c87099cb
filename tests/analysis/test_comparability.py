import numpy as np
import pytest

import rrm
from rrm.analysis.aggregates import mean_over_tasks
from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from tests.baselines_on_disk import publish_scores, write_scores
from tests.studies_on_disk import CHECKOUT

LEVELS = {"ppo": 0.1, "rnd-gru": 0.8, "rnd-tru": 0.9}
SELECTION = {"scale": "standard", "groups": "exploration", "methods": ",".join(LEVELS), "seeds": 5}


def results_of(study, envs="clock"):
    (study.root / "tuning/standard.json").unlink()
    plan = study.untraced_plan(envs=envs, **SELECTION)
    write_scores(study, plan, LEVELS)
    return Results(study.root, plan)


@pytest.mark.parametrize(
    ("row", "outcome", "note"),
    [
        ({"agent": {"name": "ppo", "width": 8}}, "supported", ""),
        ({"steps": 150_000}, "not judged", "unequal runs: steps 150,000 against 3,000,000"),
        ({"env": {"slip": 0.2}}, "not judged", "unequal runs: env.slip 0.2 against 0.1"),
    ],
)
def test_unequal_budgets_or_tasks_get_no_verdict(study, row, outcome, note):
    study.set("methods/rnd-tru", {"agent": "ppo", "bonus": "rnd", "memory": "tru"} | row)
    results = results_of(study)
    verdict = next(x for x in judge(results) if x.name == "ppo-history-beats-none")
    assert (verdict.finding.outcome, verdict.finding.note) == (outcome, note)
    assert verdict.comparisons["rnd-gru − ppo"].outcome == "supported"
    assert ("rnd-tru" in on_common_tasks(results, results.conditions, "area").left_out) == bool(
        note
    )


def test_a_method_on_fewer_tasks_changes_no_other_figure(study):
    study.set("envs/short", {"env": {"name": "clock", "horizon": 10, "modulus": 7}})
    results = results_of(study, "clock,short")
    fewer = [x for x in results.conditions if (x.method, x.task) != ("rnd-gru", "short")]
    whole, partial = (on_common_tasks(results, x, "area") for x in (results.conditions, fewer))
    assert partial.tasks == whole.tasks == ["clock", "short"]
    assert partial.left_out == {"rnd-gru": "no score on short"}
    np.testing.assert_array_equal(partial.scores["rnd-tru"], whole.scores["rnd-tru"])


def test_the_mean_over_tasks_by_hand():
    # Each mean has a variance of 1/3, so theirs has 1/6, with 4 degrees of freedom: t is 2.776.
    band = mean_over_tasks([np.array([1.0, 2, 3]), np.array([5.0, 6, 7])])
    assert (band.value, band.high) == pytest.approx((4, 4 + 2.776 / 6**0.5), abs=1e-3)


def test_published_runs_load_with_the_measures_of_their_verdicts(study):
    publish_scores(study, LEVELS, scale="standard", seeds=5)
    runs = rrm.load_results("results/published")
    assert len(runs) == 3 * 3 * 5
    assert set(zip(runs.scales, runs.panel, strict=True)) == {("standard", "figure-4")}
    assert dict(runs.groupby("method").normalised_area.mean().round(3)) == LEVELS


def test_a_run_that_two_panels_share_counts_in_both():
    runs = rrm.load_results(CHECKOUT / "results/published")
    runs = runs.query("task == 'clock' and rung == 1 and method == 'ppo-trail'")
    seeds = runs.groupby("panel").seed.agg(list)
    assert seeds["trail-on-clock"] == list(range(5))
    assert seeds["figure-4"] == list(range(runs.hash.nunique()))
