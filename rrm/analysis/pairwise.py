"""Judges one method against each baseline.

Only a few *primary* comparisons get a verdict, so each keeps enough of `alpha` to decide. They are
fixed without a look at the method's own runs. The others are estimates.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from toolz import groupby

from rrm.analysis import rules
from rrm.analysis.compared import Compared
from rrm.analysis.controls import PLAIN, controls_among
from rrm.analysis.luck import luck_of
from rrm.analysis.objections import Ladder, gaps, noting_divergence, shared, unsound, withheld
from rrm.analysis.rules import Finding, Rule, Sample, compare, with_note
from rrm.analysis.scores import by_rung
from rrm.config.claims import Claims

VERDICTS = {rules.SUPPORTED: "better", rules.CONTRADICTED: "worse", rules.NO_EFFECT: "no better"}
ESTIMATE = "estimate"
PLAIN_AGENT, BEST, NAMED = "plain agent", "best baseline", "named"
MOST_FORESEEN = 320  # seeds


@dataclass(frozen=True)
class PairwiseVerdict:
    task: str
    baseline: str
    role: str  # why it is primary, or "" if it isn't
    finding: Finding  # on the claim that the method beats it
    seeds_needed: float  # for an open verdict, if its effect stays. Infinite if none would do.
    growing: Ladder  # the conditions that further seeds would go to

    @property
    def is_open(self) -> bool:
        return self.finding.outcome == rules.INCONCLUSIVE


def stages(claims: Claims, most_seeds: int) -> Iterator[tuple[int, float]]:
    """Yield the seeds of each stage, and its share of `alpha`: ¼, ¼, ¼, ⅛, and so on.

    The shares add up to 1, so `alpha` holds however often seeds are added.
    """
    for number in itertools.count():
        seeds = claims.least_seeds * 2**number
        if seeds > most_seeds:
            return
        yield seeds, 2.0 ** -max(number, 2)


def by_stage(
    ours: Sample, theirs: Sample, rule: Rule, theirs_grow: bool = False
) -> dict[int, Finding]:
    """Return the finding of each stage that the seeds reach, by its seeds."""
    available = min(len(ours), len(theirs)) if theirs_grow else len(ours)
    findings = {}
    for seeds, share in stages(rule.claims, available):
        other = theirs[:seeds] if theirs_grow else theirs
        findings[seeds] = compare(ours[:seeds], other, replace(rule, alpha=rule.alpha * share))
    return findings


def in_stages(ours: Sample, theirs: Sample, rule: Rule, theirs_grow: bool = False) -> Finding:
    """Return the finding of the latest stage that decides, or else of the latest."""
    findings = by_stage(ours, theirs, rule, theirs_grow)
    if not findings:
        return compare(ours, theirs, rule)  # which says that there are too few seeds
    decided = [x for x in findings.values() if x.outcome not in rules.UNDECIDED]
    if decided:
        return decided[-1]
    seeds = max(findings)
    if len(ours) > seeds:
        return with_note(findings[seeds], f"seeds past {seeds} count once there are {2 * seeds}")
    return findings[seeds]


def seeds_to_decide(ours: Sample, theirs: Sample, rule: Rule, theirs_grow: bool) -> float:
    """Return the first stage that would decide, if further seeds scored like those so far."""
    if min(len(ours), len(theirs)) < 2:
        return math.nan

    further = np.arange(MOST_FORESEEN)
    other = theirs[further % len(theirs)] if theirs_grow else theirs
    findings = by_stage(ours[further % len(ours)], other, rule, theirs_grow)
    deciding = (seeds for seeds, x in findings.items() if x.outcome not in rules.UNDECIDED)
    return next((seeds for seeds in deciding if seeds > len(ours)), math.inf)


def _roles(results: Compared, baselines: dict[str, Ladder], are_published: bool) -> dict[str, str]:
    """Return the primary baselines of one task."""
    if results.against:
        named = {*results.against, *map(results.label_of, results.against)}
        return {name: NAMED for name in baselines if name in named}
    others = {k: x for k, x in baselines.items() if k != results.label_of(results.method)}
    controls = controls_among([ladder[0] for ladder in others.values()])
    roles = {controls[PLAIN].method: PLAIN_AGENT} if PLAIN in controls else {}
    # Of those trained here only the first stage counts, so that added seeds change no role.
    counted = None if are_published else results.claims.least_seeds
    scores = {
        name: by_rung(results, ladder, "area")[:counted]
        for name, ladder in others.items()
        if not controls_among(ladder)
    }
    means = {name: areas.mean() for name, areas in scores.items() if areas.size}
    return roles | ({max(means, key=means.__getitem__): BEST} if means else {})


def _on_task(results: Compared, task: str, ladders: dict[str, Ladder]) -> Iterator[PairwiseVerdict]:
    ours, claims = ladders.pop(results.method), results.claims
    are_published = any(condition.task == task for condition in results.published)
    roles = _roles(results, ladders, are_published)
    for name in dict.fromkeys([*roles, *ladders]):
        theirs = ladders[name]
        samples = by_rung(results, ours, "area"), by_rung(results, theirs, "area")
        rule = Rule("beats", claims, claims.alpha, luck=luck_of(results, ours, theirs))
        if name in roles:
            # The best of many is likely to have been lucky, so a verdict in its favour takes more.
            candidates = sum(not controls_among(x) for x in ladders.values())
            family = candidates if roles[name] == BEST else 1
            rule = replace(rule, alpha=claims.alpha / len(roles), family=family)
            finding = in_stages(*samples, rule, not are_published)
        else:
            finding = replace(compare(*samples, rule), outcome=ESTIMATE, note="")
        if not results.plan.verdicts:
            finding = replace(finding, outcome=rules.NOT_JUDGED, note="")
        finding = withheld(
            finding,
            unsound(ours, theirs) or shared(ours, theirs),
            gaps(results, ours, "area"),
            gaps(results, theirs, "area"),
        )
        is_open = finding.outcome == rules.INCONCLUSIVE
        yield PairwiseVerdict(
            task=task,
            baseline=name,
            role=roles.get(name, ""),
            finding=noting_divergence(finding, ours + theirs),
            seeds_needed=seeds_to_decide(*samples, rule, not are_published)
            if is_open
            else math.nan,
            growing=ours if are_published else ours + theirs,
        )


def pairwise_verdicts(results: Compared) -> Iterator[PairwiseVerdict]:
    """A task's primary comparisons come first, and share claims.yaml's `alpha`."""
    for task, here in groupby(lambda condition: condition.task, results.conditions).items():
        yield from _on_task(results, task, groupby(lambda condition: condition.method, here))


def next_seeds(results: Compared) -> list[int]:
    """Return how many seeds each condition that is trained here should have next."""
    planned = {id(condition): condition.planned for condition in results.trained}
    for verdict in pairwise_verdicts(results):
        has = min(condition.planned for condition in verdict.growing)
        later = [seeds for seeds in results.seed_schedule(verdict.growing[0]) if seeds > has]
        if verdict.is_open and later:
            planned |= {id(x): max(planned[id(x)], later[0]) for x in verdict.growing}
    return list(planned.values())
