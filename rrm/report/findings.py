"""This chapter gives the results in one figure and a few sentences, all of them computed."""

from collections import Counter
from collections.abc import Iterator

from toolz import groupby

from rrm.analysis.controls import PLACEBO, PLAIN, controls, controls_among
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import (
    CONTRADICTED,
    INCONCLUSIVE,
    NO_EFFECT,
    NOT_JUDGED,
    SUPPORTED,
    UNTESTABLE,
)
from rrm.analysis.verdicts import judge
from rrm.report import rankings
from rrm.report.document import Chapter
from rrm.report.exploration import titled

ABOUT = {"paper": "the paper's claims", "poster": "the poster's claims"}
PHRASES = {
    SUPPORTED: "supported",
    CONTRADICTED: "contradicted",
    NO_EFFECT: "refuted as having no effect",
    INCONCLUSIVE: "inconclusive",
    UNTESTABLE: "untestable, since neither method learned",
}


def _placebo_lead(results: Results, conditions: list[Condition]) -> float | None:
    """Return the placebo's score less the plain agent's on one task–agent pair, if both exist."""
    kinds = controls_among(conditions)
    if PLAIN not in kinds or PLACEBO not in kinds:
        return None
    plain = kinds[PLAIN].method
    placebo = kinds[PLACEBO].method
    by_method = groupby(lambda condition: condition.method, conditions)
    means, _ = rankings.mean_scores(results, by_method[plain] + by_method[placebo])
    return means[placebo] - means[plain] if len(means) == 2 else None


def _placebo_leads(results: Results, conditions: list[Condition]) -> Iterator[str]:
    """Where noise beats the plain agent, so may a bonus that explores no better."""
    leads = []
    by_pair = groupby(lambda condition: (condition.task, condition.agent), conditions)
    for (task, agent), here in by_pair.items():
        lead = _placebo_lead(results, here)
        if lead is not None and lead >= results.claims.margin:
            leads.append(f"by {lead:.2f} on {titled(task)} under {agent.upper()}")
    if leads:
        yield (
            f"A placebo that pays noise leads the plain agent {', and '.join(leads)}. There, a "
            "bonus's lead may also come from luck in tuning or in seeds, and not from exploring."
        )


def _tallies(results: Results) -> Iterator[str]:
    judged = (verdict for verdict in judge(results) if verdict.finding.outcome != NOT_JUDGED)
    for source, verdicts in groupby(lambda verdict: verdict.claim.source, judged).items():
        tally = Counter(verdict.finding.outcome for verdict in verdicts)
        parts = ", ".join(f"{tally[x]} {phrase}" for x, phrase in PHRASES.items() if tally[x])
        yield f"Verdicts on {ABOUT.get(source, f'the claims marked “{source}”')}: {parts}."


def write(chapter: Chapter, results: Results) -> None:
    conditions = [condition for condition in results.of_group("exploration") if condition.runs]
    lines = [*rankings.leaders(results, conditions), *_placebo_leads(results, conditions)]
    lines += _tallies(results)
    found = controls(results)
    weak_pairs = {(control.task, control.agent) for control in found if not control.passed}
    if found:
        passed = len(found) - len(weak_pairs)
        line = f"{passed} of {len(found)} pairs of task and agent can tell methods apart."
        if weak_pairs:
            line += " In the weak ones, even the oracle doesn't clearly lead."
        lines.append(line)
    if conditions:
        figure = rankings.figure(results, conditions, weak_pairs)
        chapter.figure(figure, "findings", f"Which bonus helps where? {rankings.SCORE}", conditions)
    if lines:
        chapter.bullets(lines)
