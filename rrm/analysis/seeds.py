"""Where further seeds go: to the open verdicts that are nearest to being decided."""

from dataclasses import dataclass

from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import INCONCLUSIVE, UNLEARNED, still_to_shrink
from rrm.analysis.verdicts import Verdict, judge


@dataclass(frozen=True)
class Request:
    distance: float  # the seeds that its hardest comparison seems to need
    seeds: list[tuple[Condition, int]]


def _request(results: Results, verdict: Verdict) -> Request | None:
    """The next look at each of its open comparisons. Two failures aren't worth more seeds."""
    rule, distances, seeds = verdict.claim.compare, [], []
    if rule is None or verdict.finding.outcome != INCONCLUSIVE:
        return None
    for label, finding in verdict.comparisons.items():
        if (
            finding.outcome == INCONCLUSIVE
            and finding.note != UNLEARNED
            and verdict.conditions[label]
        ):
            later = [
                x for x in results.seed_schedule(verdict.conditions[label][0]) if x > finding.seeds
            ]
            factor = still_to_shrink(finding, rule.relation, results.claims.margin)
            distances.append(finding.seeds * factor**2)
            seeds += [
                (condition, look) for condition in verdict.conditions[label] for look in later[:1]
            ]
    return Request(max(distances), seeds) if seeds else None


def next_seeds(results: Results, spare: float) -> list[int]:
    """The seeds that each of `results.cells` should have next, with at most `spare` more runs."""
    planned = {id(condition): condition.planned for condition in results.conditions}
    requests = filter(None, (_request(results, verdict) for verdict in judge(results)))
    for request in sorted(requests, key=lambda request: request.distance):
        raised = {
            id(condition): look
            for condition, look in request.seeds
            if look > planned[id(condition)]
        }
        if (cost := sum(look - planned[key] for key, look in raised.items())) <= spare:
            planned, spare = planned | raised, spare - cost
    return list(planned.values())
