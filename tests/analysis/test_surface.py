"""Tuning's fit is checked on surfaces whose top is known."""

import numpy as np
import pytest
from scipy import stats

from rrm.analysis import surface
from rrm.planning.sampling import positions

POINTS = positions(2, 64, "test")


def runs_of(*scores, points=POINTS, levels=(0, 0)):
    """Each of `scores` is one method's, on the same points."""
    methods = np.repeat(list("abc"[: len(scores)]), len(points))
    tried = np.tile(points, (len(scores), 1))
    return surface.Runs([*levels], tried, np.concatenate(scores), methods, np.zeros(len(tried)))


def hill(top, points=POINTS):
    return -((points[:, 0] - top) ** 2)


def noise(seed, size=64):
    return np.random.default_rng(seed).normal(0, 0.02, size)


def test_many_runs_find_the_top_whatever_the_scores_unit():
    points = positions(2, 1024, "many")
    for scores in (hill(0.3, points), 5 + 1e-4 * hill(0.3, points)):
        best, spread = surface.choose(runs_of(scores, points=points))
        assert best[0] == pytest.approx(0.3)
        assert spread[:, 0] == pytest.approx(np.full(12, 0.3), abs=0.03)


def test_a_choice_keeps_off_the_edges_and_equal_scores_give_the_middle():
    assert surface.choose(runs_of(POINTS[:, 0] - POINTS[:, 1]))[0] == pytest.approx([0.9, 0.1])
    assert surface.choose(runs_of(np.zeros(64)))[0] == pytest.approx([0.5, 0.5], abs=0.01)


def test_noise_that_looks_like_a_valley_sends_no_choice_to_an_edge():
    best, spread = surface.choose(runs_of(-hill(0.5) + 5 * noise(0)))
    assert np.abs(np.append(spread[:, 0], best[0]) - 0.5).max() < 0.35


def test_one_lucky_run_doesnt_decide():
    scores = hill(0.7)
    scores[POINTS[:, 0].argmin()] = 0.2
    assert surface.choose(runs_of(scores))[0][0] == pytest.approx(0.7, abs=0.1)


def test_a_list_gets_its_best_value():
    scores = hill(0.5) + (POINTS[:, 1] > 2 / 3)
    assert surface.choose(runs_of(scores, levels=(0, 3)))[0] == pytest.approx(
        [0.5, 5 / 6], abs=0.03
    )


def test_the_spread_is_wider_where_the_runs_say_less():
    clear, unclear = (surface.choose(runs_of(hill(0.4) + x * noise(0)))[1][:, 0] for x in (1, 30))
    assert unclear.std() > 3 * clear.std()


def test_a_method_gets_its_own_choice_only_if_its_runs_ask_for_one():
    alike = [hill(0.3) + noise(seed) + seed for seed in range(3)]  # their levels differ
    assert surface.tuned_together(runs_of(*alike)) == ["a", "b", "c"]
    assert surface.tuned_together(runs_of(alike[0], hill(0.7) + noise(1), alike[2])) == ["a", "c"]


def test_alike_methods_are_parted_as_seldom_as_the_test_says():
    drawn = (runs_of(hill(0.3) + noise(n), hill(0.3) + noise(1000 + n)) for n in range(200))
    chances = [surface._chance_of_sharing(runs, "a") for runs in drawn]
    assert stats.kstest(chances, "uniform").pvalue > 0.01
