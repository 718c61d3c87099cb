"""These rules turn two samples into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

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
    """A finding is one comparison: the first sample's mean less the second's."""

    outcome: str
    interval: Interval
    seeds: int
    note: str = ""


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


def _judge_stage(
    first: Sample,
    second: Sample | float,
    relation: Relation,
    alpha: float,
    rules: Claims,
    unseen: bool,
) -> Finding:
    if isinstance(second, float):
        found = difference(first.mean(1), second, alpha)
        seeds = len(first)
    else:
        found = difference(first.mean(1), second.mean(1), alpha)
        seeds = min(len(first), len(second))
    if unseen:
        found = with_unseen(found, first, second, rules.alpha / 2)  # for each side
    if seeds < rules.least_seeds:
        return Finding(INCONCLUSIVE, found, seeds, f"fewer than {rules.least_seeds} seeds")
    if not isinstance(second, float) and max(abs(first.mean()), abs(second.mean())) < rules.margin:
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
    seed_schedule: Sequence[int] = (),
    unseen: bool = True,
) -> Finding:
    """Judge one of `family` comparisons, which share `rules.alpha` (Bonferroni).

    The stages of its `seed_schedule` share its part, each in proportion to the seeds that it adds.
    The first stage that decides is final, whatever later seeds show. `unseen` is for scores that
    can be all or nothing.
    """
    first = _with_rungs(first)
    if not isinstance(second, float):
        second = _with_rungs(second)
    alpha = rules.alpha / family
    finding = _judge_stage(first, second, relation, alpha, rules, unseen)
    if seed_schedule and finding.seeds < seed_schedule[0]:
        return replace(finding, outcome=INCONCLUSIVE, note=f"fewer than {seed_schedule[0]} seeds")
    reached = [seeds for seeds in seed_schedule if seeds <= finding.seeds]
    for seeds_before, seeds in pairwise([0, *reached]):
        other = second if isinstance(second, float) else second[:seeds]
        spent = alpha * (seeds - seeds_before) / seed_schedule[-1]
        finding = _judge_stage(first[:seeds], other, relation, spent, rules, unseen)
        if finding.outcome != INCONCLUSIVE:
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
