"""An objection says why some runs can't carry a verdict or an aggregate."""

import math

from rrm.analysis.comparability import unlike, unlike_tasks
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import NOT_JUDGED, Finding, with_note
from rrm.analysis.scores import by_seed
from rrm.analysis.statistics import Interval

Ladder = list[Condition]  # one method's, on one task


def hashes_of(conditions: list[Condition]) -> list[str]:
    return [run.hash for condition in conditions for run in condition.runs]


def unsound(first: Ladder, second: Ladder) -> str:
    """Say why a run would count twice, or meet one that is unlike it. `second` may be empty."""
    problem = unlike(first, second) if first and second else ""
    if problem:
        return problem
    for condition in first + second:
        for problem in unlike_tasks([condition]):
            return f"unequal runs: {problem}"
    for ladder in (first, second):
        hashes = hashes_of(ladder)
        if len(set(hashes)) < len(hashes):
            return f"{ladder[0].method} has the same runs on several rungs"
    return ""


def shared(first: Ladder, second: Ladder) -> str:
    """Two rows that behave alike share their runs, which say nothing about each other."""
    distinct = set(hashes_of(first)).isdisjoint(hashes_of(second))
    return "" if distinct else "both sides are the same runs"


def gaps(results: Results, ladder: Ladder, measure: str) -> str:
    """Say which of its planned runs lack a score. Without them, the rest are no fair sample."""
    planned = sum(condition.planned for condition in ladder)
    found = len(hashes_of(ladder))
    scored = sum(
        by_seed(results, condition, f"normalised_{measure}").count() for condition in ladder
    )
    causes = []
    if found < planned:
        causes.append(f"{planned - found} missing")
    if scored < found:
        causes.append(f"{found - scored} without a score")
    return f"{ladder[0].method} has {planned} runs, {' and '.join(causes)}" if causes else ""


def withheld(finding: Finding, *objections: str) -> Finding:
    """Return "not judged" with the objections, or the finding if all are empty."""
    note = "; ".join(filter(None, objections))
    return Finding(NOT_JUDGED, Interval(math.nan), finding.seeds, note) if note else finding


def noting_divergence(finding: Finding, conditions: list[Condition]) -> Finding:
    count = len({run.hash for condition in conditions for run in condition.runs if run.diverged})
    if not count or finding.outcome == NOT_JUDGED:
        return finding
    runs = "1 run diverged, and scores" if count == 1 else f"{count} runs diverged, and score"
    return with_note(finding, f"{runs} as a random policy from then on")
