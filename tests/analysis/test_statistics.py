"""Intervals and aggregates are checked against known answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rrm.analysis import aggregates
from rrm.analysis.rules import CONTRADICTED, INCONCLUSIVE, SUPPORTED
from rrm.analysis.statistics import difference
from rrm.analysis.verdicts import check_fact
from rrm.config.claims import Fact
from rrm.config.errors import UserError


def test_differences_are_scipys_intervals():
    first, second = np.array([1.0, 4, 2, 8, 3]), np.array([0.5, 0.1, 0.7])
    for other, test in (
        (second, stats.ttest_ind(first, second, equal_var=False)),
        (0.0, stats.ttest_1samp(first, 0)),
    ):
        found = difference(first, other, 0.01)
        assert (found.low, found.high) == pytest.approx(test.confidence_interval(0.99))


def test_aggregates_by_hand():
    scores = [np.array([0.0, 1, 2, 3]), np.array([4.0, 5, 6, 100])]
    assert aggregates.interquartile_mean(scores).value == (2 + 3 + 4 + 5) / 4
    other = [np.array([1.0, 1.0]), np.array([0.0, 0.0])]
    assert aggregates.probability_of_improvement(scores, other).value == (2.5 / 4 + 1) / 2


def test_a_task_weighs_the_same_in_the_iqm_however_many_seeds_it_has():
    # Runs weigh 1/4 and 1/6. Between the quartiles lie all of 1, all of 2 and half of 4.
    scores = [np.array([0.0, 1.0]), np.array([2.0, 4.0, 9.0])]
    by_hand = (1 / 4 + 2 / 6 + 4 / 12) * 2
    assert aggregates.interquartile_mean(scores).value == pytest.approx(by_hand)
    repeated = [np.tile(scores[0], 10), scores[1]]
    assert aggregates.interquartile_mean(repeated).value == pytest.approx(by_hand)


def test_improvement_by_hand_on_unequal_seeds():
    ours = [np.array([1.0, 3]), np.array([0.0, 2, 4, 6, 8])]
    theirs = [np.array([0.0, 1, 5]), np.array([3.0, 7])]
    # Of 6 pairs ours wins 3 and ties 1. Of 10 pairs it wins 4.
    improvement = aggregates.probability_of_improvement(ours, theirs).value
    assert improvement == pytest.approx((3.5 / 6 + 4 / 10) / 2)


def test_the_bootstrap_keeps_tasks_apart_and_is_seeded():
    constant = aggregates.interquartile_mean([np.zeros(4), np.ones(4)])
    assert (constant.low, constant.high) == (0.5, 0.5)
    coin = [np.arange(400.0) % 2]
    first, again = (
        aggregates.probability_of_improvement(coin, [np.full(2, 0.5)]) for _ in range(2)
    )
    assert first.high == again.high == pytest.approx(0.5 + 1.96 * 0.5 / 20, abs=0.005)


def test_facts():
    table = pd.DataFrame({"kind": ["a", "a", "b"], "size": [1, 2, 3], "error": [0, 0.5, np.nan]})

    def outcome(**rule):
        return check_fact(Fact(table="x/y", column="error", **rule), table).outcome

    assert outcome(at_most=1) == CONTRADICTED  # a missing number is within no limits
    assert outcome(at_most=1, where={"kind": "a"}) == SUPPORTED
    assert outcome(at_most=0.1, where={"size": {"at_most": 1}}) == SUPPORTED
    assert outcome(at_least=0.4, rows="some") == SUPPORTED
    assert outcome(at_least=0.6, rows="some") == INCONCLUSIVE
    assert outcome(where={"kind": "c"}) == "not judged"
    with pytest.raises(UserError, match="Did you mean 'kind'"):
        outcome(where={"knd": "a"})
