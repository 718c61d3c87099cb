"""From samples to a verdict."""

from dataclasses import dataclass

import numpy as np

from rrm.analysis.statistics import Interval, difference
from rrm.config.claims import Claims, Relation

OUTCOMES = ("contradicted", "not judged", "inconclusive", "supported")  # the worst first
CONTRADICTED, NOT_JUDGED, INCONCLUSIVE, SUPPORTED = OUTCOMES


@dataclass(frozen=True)
class Finding:
    """One comparison: the first sample's mean less the second's."""

    outcome: str
    interval: Interval
    seeds: int
    note: str = ""


def _outcome(found: Interval, relation: Relation, margin: float) -> str:
    holds, fails = {
        "beats": (found.low > 0, found.high < 0),
        "trails": (found.high < 0, found.low > 0),
        "at-least": (found.low > -margin, found.high < -margin),
        "matches": (
            -margin < found.low and found.high < margin,
            found.high < -margin or margin < found.low,
        ),
    }[relation]
    return SUPPORTED if holds else CONTRADICTED if fails else INCONCLUSIVE


def compare(
    first: np.ndarray, second: np.ndarray | float, relation: Relation, family: int, rules: Claims
) -> Finding:
    """`family` comparisons share `rules.alpha` (Bonferroni)."""
    found = difference(first, second, rules.alpha / family)
    seeds = len(first) if isinstance(second, float) else min(len(first), len(second))
    if seeds < rules.least_seeds:
        return Finding(INCONCLUSIVE, found, seeds, f"fewer than {rules.least_seeds} seeds")
    outcome = _outcome(found, relation, rules.margin)
    unlearned = max(np.mean(first), np.mean(second)) < rules.margin
    if outcome == SUPPORTED and relation in ("matches", "at-least") and unlearned:
        return Finding(INCONCLUSIVE, found, seeds, "neither method learned")
    return Finding(outcome, found, seeds)


def deciding(findings: list[Finding], relation: Relation) -> Finding:
    """The worst comparison: all must support a claim, and one can contradict it."""

    def favour(finding: Finding) -> tuple[int, float]:
        effect = float(np.nan_to_num(finding.interval.value))
        lean = {"trails": -effect, "matches": -abs(effect)}.get(str(relation), effect)
        return OUTCOMES.index(finding.outcome), lean

    return min(findings, key=favour)
