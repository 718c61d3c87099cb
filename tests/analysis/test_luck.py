"""Tuning's luck in an interval is checked by hand, and by tuning anew in a simulation."""

import numpy as np
import pytest

from benchmarks.verdicts import CLAIMS, SURFACES, Case, most_wrong, normal, two_peaked
from rrm.analysis.luck import Luck, between_settings

# The twelve settings score ±0.1, so their variance is 12 × 0.01 / 11.
BY_SETTING = np.resize([0.1, -0.1], 12)


@pytest.mark.parametrize("turns", [2, 20])
def test_more_seeds_dont_shrink_the_variance_between_settings(turns):
    assert between_settings([np.tile(BY_SETTING, turns)]) == (pytest.approx(0.12 / 11), 11)


def test_the_seeds_own_noise_is_taken_out():
    # Within a setting the variance is 2 × 0.05², of which a mean of two seeds has half.
    scores = np.concatenate([BY_SETTING + 0.05, BY_SETTING - 0.05])
    assert between_settings([scores]).value == pytest.approx(0.12 / 11 - 0.05**2)


def test_luck_that_two_methods_share_cancels_and_tuning_apart_adds_to_it():
    scores = np.tile(BY_SETTING, 2)[:, None]

    def added(luck, other):
        return sum(variance.value for variance in luck.variances([scores, other]))

    assert added(Luck((True, True)), scores + 0.3) == pytest.approx(0)
    assert added(Luck((True, True)), -scores) == pytest.approx(4 * 0.12 / 11)
    apart = Luck((True, True), (24, 72))
    assert added(apart, scores) == pytest.approx(0.75 * (0.24 / 23) * (1 / 24 + 1 / 72))


@pytest.mark.parametrize("noise", [normal, two_peaked])
def test_the_whole_procedure_is_seldom_wrong_and_would_often_be_without_luck(noise):
    case = Case(SURFACES["plateau"], noise, siblings=False)
    means = case.means(200)
    assert (
        most_wrong(means, noise, case.luck) <= CLAIMS.alpha < most_wrong(means, noise, Luck()) / 2
    )
