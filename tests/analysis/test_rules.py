"""The rule that turns two samples into a verdict is checked by hand, and under simulation."""

import numpy as np
import pytest

from benchmarks.stages import PAIRS, STAGES, simulate
from rrm.analysis.rules import (
    CONTRADICTED,
    INCONCLUSIVE,
    SUPPORTED,
    UNTESTABLE,
    Rule,
    compare,
    deciding,
)
from rrm.config.claims import Claims

RULES = Claims()
FIVE = np.array([-0.02, -0.01, 0, 0.01, 0.02])
NOISE = np.tile(FIVE, 20)


def judged(first, second, relation, **options):
    return compare(first, second, Rule(relation, RULES, RULES.alpha, **options))


@pytest.mark.parametrize(
    ("relation", "outcomes"),
    [("beats", "CCNSS"), ("trails", "SSNCC"), ("matches", "CSSSC"), ("at-least", "CSSSS")],
)
def test_each_relation(relation, outcomes):
    gaps = (-0.3, -0.05, 0, 0.05, 0.3)
    found = (judged(0.5 + gap + NOISE, 0.5 + NOISE, relation) for gap in gaps)
    assert "".join(finding.outcome[0].upper() for finding in found) == outcomes


@pytest.mark.parametrize("relation", ["beats", "trails", "matches", "at-least"])
def test_neither_overlap_nor_two_failures_are_evidence(relation):
    for both, outcome in ((0.5 + 100 * NOISE, INCONCLUSIVE), (NOISE, UNTESTABLE)):
        assert judged(both, both, relation).outcome == outcome


def test_a_score_far_below_random_or_a_number_is_judged():
    assert judged(0.05 + NOISE, -0.9 + NOISE, "beats").outcome == SUPPORTED
    assert judged(-0.9 + NOISE, 0.05 + NOISE, "matches").outcome == CONTRADICTED
    assert judged(NOISE, 0.0, "matches").outcome == SUPPORTED


def test_equal_scores_leave_room_for_a_seed_that_differs():
    # A failure that 52% of runs meet is still missed by five runs once in 40 times.
    found = judged(np.ones(5), np.ones(5), "matches")
    assert found.outcome == INCONCLUSIVE
    assert (found.interval.low, found.interval.high) == pytest.approx((-0.5218, 0.5218), abs=1e-4)
    on_three_rungs = judged(np.ones((5, 3)), 1.0, "at-least").interval
    assert (on_three_rungs.low, on_three_rungs.high) == pytest.approx((-0.218, 0), abs=1e-3)


def test_few_seeds_decide_nothing():
    assert judged(1 + FIVE[:4], FIVE, "beats").outcome == INCONCLUSIVE


def test_many_comparisons_make_a_claim_harder_to_refute_and_no_harder_to_support():
    wide = 0.5 + 20 * NOISE
    ahead = [judged(0.09 + wide, wide, "beats", family=n).outcome for n in (1, 8)]
    behind = [judged(wide - 0.09, wide, "at-least", family=n).outcome for n in (1, 8)]
    far_behind = [judged(wide - 0.2, wide, "at-least", family=n).outcome for n in (1, 8)]
    assert (ahead, behind) == ([SUPPORTED] * 2, [INCONCLUSIVE] * 2)
    assert far_behind == [CONTRADICTED, INCONCLUSIVE]


def test_the_worst_comparison_decides():
    gaps = (0.4, 0, -0.4)
    win, tie, loss = (judged(0.5 + gap + NOISE, 0.5 + NOISE, "beats") for gap in gaps)
    worst = [deciding(some, "beats") for some in ([win], [win, tie], [tie, loss])]
    assert worst == [win, tie, loss]


def test_the_first_stage_that_decides_is_final():
    early = np.concatenate([1 + FIVE, -NOISE[:35] - 1])
    found = judged(early, NOISE[:40], "beats", seed_schedule=STAGES)
    assert (found.outcome, found.seeds) == (SUPPORTED, 5)
    assert judged(early, NOISE[:40] + 0.2, "beats").outcome == CONTRADICTED


def test_a_stage_spends_its_share_of_alpha_and_seeds_between_stages_wait():
    scores = 0.5 + 10 * NOISE[:14]
    found = judged(scores, scores, "beats", seed_schedule=STAGES, unseen=False)
    # Stage 2 adds 5 of 40 seeds. t(18) is 3.095 at 0.05 / 8 / 2, and the standard error is 1 / 15.
    assert (found.seeds, found.interval.high) == (10, pytest.approx(3.095 / 15, abs=1e-3))


@pytest.mark.parametrize("name", [name for name, pair in PAIRS.items() if pair.gap <= RULES.margin])
def test_the_sequential_rule_is_seldom_wrong(name):
    for relation, rungs in (("beats", 1), ("beats", 3), ("matches", 1)):
        assert simulate(PAIRS[name], relation, rungs, 1, 300)["wrong"] <= RULES.alpha


def test_the_sequential_rule_decides_a_clear_gap_early():
    found = simulate(PAIRS["90% against 10% solved"], "beats", 3, 6, 100)
    assert found["right"] == 1
    assert found["seeds"] < 10
