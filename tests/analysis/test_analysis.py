import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from rrm.analysis.curves import binned, final_score
from rrm.analysis.measures import distinct_stacks, measures_of
from rrm.analysis.optima import optimum, regret
from rrm.analysis.statistics import estimate
from rrm.config.claims import Bounds
from rrm.core.hashing import hash_observation
from rrm.training import tally
from tests.builders import make_config, section
from tests.records_on_disk import write_example


def test_the_interval_is_students():
    samples = [1.0, 4.0, 2.0, 8.0]
    found = estimate([[x, math.nan] for x in samples] + [[math.nan, 5.0]])
    low, high = stats.ttest_1samp(samples, 0).confidence_interval()
    assert found.mean[0] + np.array([-1, 1]) * found.half_width[0] == pytest.approx([low, high])
    assert (found.mean[1], found.count.tolist()) == (5, [4, 1])
    assert math.isnan(found.half_width[1])


def test_bins_weigh_episodes_equally_and_a_diverged_run_goes_on_as_a_random_policy(tmp_path):
    points = [(4, 1, 1.0), (8, 3, 0.0), (12, 0, math.nan), (20, 2, 0.5)]
    curve = [dict(zip(("step", "episodes", "return"), point, strict=True)) for point in points]
    run = write_example(tmp_path, curve, {"return": 0.5}, status="diverged")
    assert binned(run, "return").isna().all()
    run = replace(run, random_scores={"return": 0.1})
    series = binned(run, "return")
    assert series.index[[0, -1]].tolist() == [16, 400]
    # It lasted a quarter of the second stretch.
    assert series.tolist() == pytest.approx([0.25, 0.5 / 4 + 0.1 * 3 / 4] + [0.1] * 23)
    assert final_score(run, "return") == 0.1


def test_optima():
    assert optimum(section("env", "clock"), "discounted_return") == pytest.approx(0.529, abs=5e-4)
    maze = section("env", "tmaze", length=6, active=True, random_length=True)
    assert optimum(maze, "reward_per_step") == 1 / 5
    assert math.isnan(optimum(section("env", "rocksample"), "return"))


def test_regret_by_hand(tmp_path):
    config = make_config(("tmaze", {"length": 4, "continual": True}), "q", stack="frame")
    curve = [{"step": 100, "reward_per_step": 0.05}, {"step": 300, "reward_per_step": 0.2}]
    assert regret(write_example(tmp_path, curve, {}, config)) == pytest.approx(
        100 * 0.2 + 200 * 0.05
    )


@pytest.mark.parametrize(("stacks", "tolerance"), [(89, 0), (1_000_000, 0.005)])
def test_distinct_stacks_are_counted_though_they_share_marks(stacks, tolerance):
    marks = hash_observation(np.arange(stacks)[:, None], 1) % tally.STACK_MARKS
    run = SimpleNamespace(diverged=False, final={"distinct_stacks": len(np.unique(marks))})
    assert distinct_stacks(run) == pytest.approx(stacks, rel=tolerance)


def test_a_diverged_run_has_no_evaluation_and_its_greedy_scores_are_a_random_policys(tmp_path):
    config = make_config("tmaze", "q", stack="frame", evaluate={"envs": [{}]})
    run = write_example(tmp_path, [], {}, config, status="diverged")
    run = replace(run, record=run.record | {"evaluation": []}, random_scores={"return": 0.0})
    found = measures_of(run, Bounds(low=0, high=1))
    assert (found["normalised_greedy"], found["normalised_longest"]) == (0, 0)
