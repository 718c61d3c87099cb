"""Further seeds go to the open verdicts that are nearest to being decided."""

from dataclasses import dataclass

from rrm.analysis.controls import controls_beside
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import INCONCLUSIVE, still_to_shrink
from rrm.analysis.verdicts import Verdict, judge


@dataclass(frozen=True)
class Request:
    distance: float  # the seeds that its hardest comparison seems to need
    seeds: list[tuple[Condition, int]]


def _request(results: Results, verdict: Verdict) -> Request | None:
    """Ask for the next stage of each inconclusive comparison, and of its controls."""
    rule = verdict.claim.compare
    if rule is None or verdict.finding.outcome != INCONCLUSIVE:
        return None
    distances = []
    seeds = []
    for label, finding in verdict.comparisons.items():
        conditions = verdict.conditions[label]
        if finding.outcome != INCONCLUSIVE or not conditions:
            continue
        factor = still_to_shrink(finding, rule.relation, results.claims.margin)
        distances.append(finding.seeds * factor**2)
        later = [stage for stage in results.seed_schedule(conditions[0]) if stage > finding.seeds]
        if later:
            seeds += [(condition, later[0]) for condition in conditions]
            seeds += [(control, later[0]) for control in controls_beside(results, conditions)]
    return Request(max(distances), seeds) if seeds else None


def next_seeds(results: Results, spare: float) -> list[int]:
    """Return how many seeds each condition should have next, with at most `spare` more runs."""
    planned = {id(condition): condition.planned for condition in results.conditions}
    requests = filter(None, (_request(results, verdict) for verdict in judge(results)))
    for request in sorted(requests, key=lambda request: request.distance):
        raised = {
            id(condition): seeds
            for condition, seeds in request.seeds
            if seeds > planned[id(condition)]
        }
        cost = sum(seeds - planned[key] for key, seeds in raised.items())
        if cost <= spare:
            planned |= raised
            spare -= cost
    return list(planned.values())
