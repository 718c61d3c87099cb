"""From samples to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rrm.analysis.statistics import Interval, difference, with_unseen
from rrm.config.claims import Claims, Relation

# The worst first.
OUTCOMES = ("contradicted", "no effect", "not judged", "inconclusive", "supported")
CONTRADICTED, NO_EFFECT, NOT_JUDGED, INCONCLUSIVE, SUPPORTED = OUTCOMES
UNLEARNED = "neither method learned"
Sample = np.ndarray  # [seeds], or [seeds, rungs]


@dataclass(frozen=True)
class Finding:
    """One comparison: the first sample's mean less the second's."""

    outcome: str
    interval: Interval
    seeds: int
    note: str = ""


def _outcome(found: Interval, relation: Relation, margin: float) -> tuple[str, str]:
    low, high = (-found.high, -found.low) if relation == "trails" else (found.low, found.high)
    if relation == "at-least":
        holds, fails = low > -margin, high < -margin
    elif relation == "matches":
        holds, fails = -margin < low and high < margin, high < -margin or margin < low
    else:
        holds, fails = low > 0, high < 0
        if holds and high < margin:
            return SUPPORTED, "by less than the margin"
        if not fails and high < margin:
            return NO_EFFECT, "no effect as large as the margin"
    return SUPPORTED if holds else CONTRADICTED if fails else INCONCLUSIVE, ""


def _look(
    first: Sample,
    second: Sample | float,
    relation: Relation,
    alpha: float,
    rules: Claims,
    unseen: bool,
) -> Finding:
    if isinstance(second, float):
        found, seeds = difference(first.mean(1), second, alpha), len(first)
    else:
        found, seeds = (
            difference(first.mean(1), second.mean(1), alpha),
            min(len(first), len(second)),
        )
    if unseen:
        found = with_unseen(found, first, second, rules.alpha / 2)  # for each side
    if seeds < rules.least_seeds:
        return Finding(INCONCLUSIVE, found, seeds, f"fewer than {rules.least_seeds} seeds")
    if max(np.mean(first), np.mean(second)) < rules.margin:
        return Finding(INCONCLUSIVE, found, seeds, UNLEARNED)
    outcome, note = _outcome(found, relation, rules.margin)
    return Finding(outcome, found, seeds, note)


def _with_rungs(sample: Sample) -> Sample:
    return sample[:, None] if sample.ndim == 1 else sample


def compare(
    first: Sample,
    second: Sample | float,
    relation: Relation,
    family: int,
    rules: Claims,
    looks: Sequence[int] = (),
    unseen: bool = True,
) -> Finding:
    """`family` comparisons share `rules.alpha` (Bonferroni).

    So do a comparison's `looks`, each in proportion to the seeds that it adds. The first look that
    decides is final, whatever later seeds show. `unseen` is for scores that can be all or nothing.
    """
    first, second = _with_rungs(first), second if isinstance(second, float) else _with_rungs(second)
    alpha = rules.alpha / family
    finding, before = _look(first, second, relation, alpha, rules, unseen), 0
    have = finding.seeds
    if looks and have < looks[0]:
        return replace(finding, outcome=INCONCLUSIVE, note=f"fewer than {looks[0]} seeds")
    for seeds in (seeds for seeds in looks if seeds <= have):
        other = second if isinstance(second, float) else second[:seeds]
        spent, before = alpha * (seeds - before) / looks[-1], seeds
        finding = _look(first[:seeds], other, relation, spent, rules, unseen)
        if finding.outcome != INCONCLUSIVE:
            break
    return finding


def still_to_shrink(finding: Finding, relation: Relation, margin: float) -> float:
    """By what factor an open comparison's interval must narrow to decide, if its effect stays."""
    found = finding.interval
    for factor in np.geomspace(1, 100, 101):
        low, high = (found.value + (x - found.value) / factor for x in (found.low, found.high))
        if _outcome(Interval(found.value, low, high), relation, margin)[0] != INCONCLUSIVE:
            return float(factor)
    return np.inf


def deciding(findings: list[Finding], relation: Relation) -> Finding:
    """The worst comparison: all must support a claim, and one can contradict it."""

    def favour(finding: Finding) -> tuple[int, float]:
        effect = float(np.nan_to_num(finding.interval.value))
        lean = {"trails": -effect, "matches": -abs(effect)}.get(str(relation), effect)
        return OUTCOMES.index(finding.outcome), lean

    return min(findings, key=favour)
