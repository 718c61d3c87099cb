"""The results in one figure and a few sentences, all of them computed."""

from collections import Counter
from collections.abc import Iterator

from toolz import groupby

from rrm.analysis.controls import ORACLE, controls, controls_among
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import CONTRADICTED, INCONCLUSIVE, NO_EFFECT, NOT_JUDGED, SUPPORTED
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
}


def _placebo_leads(results: Results, conditions: list[Condition]) -> Iterator[str]:
    """Where noise beats the plain agent, so may a bonus that explores no better."""
    leads = []
    for (task, agent), here in groupby(
        lambda condition: (condition.task, condition.agent), conditions
    ).items():
        names = [
            condition.method for kind, condition in controls_among(here).items() if kind != ORACLE
        ]
        pair = [condition for name in names for condition in here if condition.method == name]
        means = rankings.mean_scores(results, pair)[0] if len(names) == 2 else {}
        if len(means) == 2 and (lead := means[names[1]] - means[names[0]]) >= results.claims.margin:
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
    if found := controls(results):
        passed = sum(control.passed for control in found)
        lines.append(
            f"{passed} of {len(found)} pairs of task and agent can tell methods apart."
            + " In the weak ones, even the oracle doesn't clearly lead." * (passed < len(found))
        )
    if conditions:
        weak = {(control.task, control.agent) for control in found if not control.passed}
        caption = f"Which bonus helps where? {rankings.SCORE}"
        chapter.figure(rankings.figure(results, conditions, weak), "findings", caption, conditions)
    if lines:
        chapter.bullets(lines)
