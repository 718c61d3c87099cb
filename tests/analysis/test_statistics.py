"""Intervals and aggregates against known answers, and the verdict rule under simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rrm.analysis import aggregates
from rrm.analysis.rules import CONTRADICTED, INCONCLUSIVE, SUPPORTED, compare, deciding
from rrm.analysis.statistics import chance_of_spread, difference
from rrm.analysis.verdicts import check_fact
from rrm.config.claims import Claims, Fact
from rrm.config.errors import UserError

RULES = Claims()
NOISE = np.array([-0.02, -0.01, 0, 0.01, 0.02])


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
    uneven = [np.array([0.0, 1.0]), np.ones(6)]
    profile = aggregates.performance_profile(uneven, np.array([-1, 0.5, 1]))
    assert profile.value.tolist() == [1, 0.75, 0]


def test_the_bootstrap_keeps_tasks_apart_and_is_seeded():
    constant = aggregates.interquartile_mean([np.zeros(4), np.ones(4)])
    assert (constant.low, constant.high) == (0.5, 0.5)
    coin = [np.arange(400.0) % 2]
    first, again = (aggregates.performance_profile(coin, np.array([0.5])) for _ in range(2))
    assert first.high == again.high == pytest.approx(0.5 + 1.96 * 0.5 / 20, abs=0.005)


@pytest.mark.parametrize(
    ("relation", "outcomes"),
    [
        ("beats", "CCISS"),
        ("trails", "SSICC"),
        ("matches", "CSSSC"),
        ("at-least", "CSSSS"),
    ],
)
def test_each_relation(relation, outcomes):
    gaps = (-0.3, -0.05, 0, 0.05, 0.3)
    found = (compare(0.5 + gap + NOISE, 0.5 + NOISE, relation, 1, RULES) for gap in gaps)
    assert "".join(finding.outcome[0].upper() for finding in found) == outcomes


@pytest.mark.parametrize(
    ("first", "relation"),
    [(0.5 + 10 * NOISE, "matches"), (NOISE, "matches"), (NOISE, "at-least")],
    ids=["overlap is no match", "two failures are no match", "nor is one as good as the other"],
)
def test_what_is_no_evidence(first, relation):
    assert compare(first, first, relation, 1, RULES).outcome == INCONCLUSIVE


def test_few_seeds_and_many_comparisons_weaken_a_verdict():
    assert compare(1 + NOISE[:4], NOISE, "beats", 1, RULES).outcome == INCONCLUSIVE
    outcomes = [compare(0.03 + NOISE, NOISE, "beats", n, RULES).outcome for n in (1, 8)]
    assert outcomes == [SUPPORTED, INCONCLUSIVE]


def test_the_worst_comparison_decides():
    win, tie, loss = (compare(gap + NOISE, NOISE, "beats", 1, RULES) for gap in (1, 0, -1))
    assert [deciding(some, "beats") for some in ([win], [win, tie], [tie, loss])] == [
        win,
        tie,
        loss,
    ]


DRAWS = {
    "normal": lambda rng, n: rng.normal(0.5, 0.2, n),
    "bimodal": lambda rng, n: (rng.random(n) < 0.5) + rng.normal(0, 0.02, n),
    "rare success": lambda rng, n: (rng.random(n) < 0.15) + rng.normal(0, 0.02, n),
    "skewed": lambda rng, n: rng.exponential(0.3, n),
}


@pytest.mark.parametrize("seeds", [5, 10])
@pytest.mark.parametrize("shape", DRAWS)
def test_equal_methods_seldom_get_a_wrong_verdict(shape, seeds):
    """A claim of two comparisons, as Figure 4's smallest is."""
    rng, wrong, trials = np.random.default_rng(0), {"beats": 0, "matches": 0}, 400
    for _ in range(trials):
        *methods, other = (DRAWS[shape](rng, seeds) for _ in range(3))
        for relation, errors in (("beats", (SUPPORTED, CONTRADICTED)), ("matches", [CONTRADICTED])):
            findings = [compare(x, other, relation, 2, RULES) for x in methods]
            wrong[relation] += deciding(findings, relation).outcome in errors
    assert max(wrong.values()) <= RULES.alpha * trials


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


def test_the_chance_of_a_spread_is_the_tail_of_f():
    # Mean squares are 8 between and 2 within, and F(2, 3) has the tail (1 + 2F / 3)^(−3/2).
    assert chance_of_spread([[0, 2], [2, 4], [4, 6]]) == pytest.approx((1 + 8 / 3) ** -1.5)
    assert chance_of_spread([[1, 1], [2, 2]]) == 0
    assert np.isnan([chance_of_spread([[1, 1], [1, 1]]), chance_of_spread([[1], [2]])]).all()
