"""These rules turn two samples into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from rrm.analysis.luck import LEFT_OUT, Luck
from rrm.analysis.statistics import Interval, difference, with_unseen
from rrm.config.claims import Claims, Relation

# The worst first.
OUTCOMES = ("contradicted", "no effect", "not judged", "inconclusive", "untestable", "supported")
CONTRADICTED, NO_EFFECT, NOT_JUDGED, INCONCLUSIVE, UNTESTABLE, SUPPORTED = OUTCOMES
REFUTED, UNDECIDED = (CONTRADICTED, NO_EFFECT), (INCONCLUSIVE, UNTESTABLE)
Sample = np.ndarray  # [seeds], or [seeds, rungs]


@dataclass(frozen=True)
class Finding:
    """A finding is one comparison: the first sample's mean less the second's."""

    outcome: str
    interval: Interval
    seeds: int
    note: str = ""
    # The outcome by release 0.2's rule: no luck of tuning, and `alpha` split over a claim's tasks.
    former: str = NOT_JUDGED


def with_note(finding: Finding, note: str) -> Finding:
    return replace(finding, note="; ".join(filter(None, [finding.note, note])))


def _outcome(found: Interval, relation: Relation, margin: float) -> tuple[str, str]:
    low, high = (-found.high, -found.low) if relation == "trails" else (found.low, found.high)
    if relation == "at-least":
        holds = low > -margin
        fails = high < -margin
    elif relation == "matches":
        holds = -margin < low and high < margin
        fails = high < -margin or margin < low
    else:
        holds = low > 0
        fails = high < 0
        if holds and high < margin:
            return SUPPORTED, "by less than the margin"
        if not fails and high < margin:
            return NO_EFFECT, "no effect as large as the margin"
    if holds:
        return SUPPORTED, ""
    if fails:
        return CONTRADICTED, ""
    return INCONCLUSIVE, ""


@dataclass(frozen=True)
class Rule:
    """This says how one comparison is judged."""

    relation: Relation
    claims: Claims
    alpha: float  # the chance of error that it may spend, over all stages
    family: int = 1  # the comparisons of which any one would refute its claim
    seed_schedule: Sequence[int] = ()
    unseen: bool = True  # whether scores can be all or nothing
    luck: Luck = field(default_factory=Luck)


def _at_level(first: Sample, second: Sample | float, rule: Rule, alpha: float) -> Finding:
    claims, is_number = rule.claims, isinstance(second, float)
    samples = [first] if isinstance(second, float) else [first, second]
    others = second if isinstance(second, float) else second.mean(1)
    found = difference(first.mean(1), others, alpha, rule.luck.variances(samples))
    seeds = min(map(len, samples))
    if rule.unseen:
        found = with_unseen(found, first, second, claims.alpha / 2)  # for each side
    if seeds < claims.least_seeds:
        return Finding(INCONCLUSIVE, found, seeds, f"fewer than {claims.least_seeds} seeds")
    if not is_number and max(abs(first.mean()), abs(np.mean(second))) < claims.margin:
        return Finding(UNTESTABLE, found, seeds, "neither method learned")
    outcome, note = _outcome(found, rule.relation, claims.margin)
    finding = Finding(outcome, found, seeds, note)
    return with_note(finding, LEFT_OUT) if rule.luck.left_out else finding


def _judge_stage(first: Sample, second: Sample | float, rule: Rule, alpha: float) -> Finding:
    """A claim needs the support of all its comparisons, so support needs no correction.

    Any one can refute it, so for that they share `alpha` (Bonferroni).
    """
    finding = _at_level(first, second, rule, alpha)
    if finding.outcome in REFUTED and rule.family > 1:
        return _at_level(first, second, rule, alpha / rule.family)
    return finding


def _with_rungs(sample: Sample) -> Sample:
    return sample[:, None] if sample.ndim == 1 else sample


def compare(first: Sample, second: Sample | float, rule: Rule) -> Finding:
    """Judge one comparison.

    The stages of a seed schedule share `alpha`, each in proportion to the seeds that it adds.
    The first stage that decides is final, whatever later seeds show.
    """
    first, schedule = _with_rungs(first), rule.seed_schedule
    if not isinstance(second, float):
        second = _with_rungs(second)
    finding = _judge_stage(first, second, rule, rule.alpha)
    if schedule and finding.seeds < schedule[0]:
        return replace(finding, outcome=INCONCLUSIVE, note=f"fewer than {schedule[0]} seeds")
    reached = [seeds for seeds in schedule if seeds <= finding.seeds]
    for seeds_before, seeds in pairwise([0, *reached]):
        other = second if isinstance(second, float) else second[:seeds]
        spent = rule.alpha * (seeds - seeds_before) / schedule[-1]
        finding = _judge_stage(first[:seeds], other, rule, spent)
        if finding.outcome not in UNDECIDED:
            break
    return finding


def still_to_shrink(finding: Finding, relation: Relation, margin: float) -> float:
    """Return the factor by which an open interval must narrow to decide, if its effect stays."""
    found = finding.interval
    for factor in np.geomspace(1, 100, 101):
        low, high = (found.value + (x - found.value) / factor for x in (found.low, found.high))
        if _outcome(Interval(found.value, low, high), relation, margin)[0] != INCONCLUSIVE:
            return float(factor)
    return np.inf


def deciding(findings: list[Finding], relation: Relation) -> Finding:
    """Return the worst comparison: all must support a claim, and one can contradict it."""

    def favour(finding: Finding) -> tuple[int, float]:
        effect = float(np.nan_to_num(finding.interval.value))
        lean = {"trails": -effect, "matches": -abs(effect)}.get(str(relation), effect)
        return OUTCOMES.index(finding.outcome), lean

    return min(findings, key=favour)
