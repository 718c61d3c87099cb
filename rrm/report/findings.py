"""This chapter gives the results in one table and a few sentences, all of them computed."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd
from toolz import groupby

from rrm.analysis.baselines import BASELINE_GROUPS
from rrm.analysis.controls import PLACEBO, PLAIN, controls_among
from rrm.analysis.effects import effect
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import (
    CONTRADICTED,
    INCONCLUSIVE,
    NO_EFFECT,
    NOT_JUDGED,
    SUPPORTED,
    UNTESTABLE,
)
from rrm.analysis.verdicts import Verdict, judge
from rrm.report import rankings
from rrm.report.document import Chapter
from rrm.report.scores import with_interval
from rrm.report.selections import PAPER_ROWS, titled

ABOUT = {"paper": "the paper's claims", "poster": "the poster's claims", "ours": "our own claims"}
PHRASES = {
    SUPPORTED: "supported",
    CONTRADICTED: "contradicted",
    NO_EFFECT: "refuted as having no effect",
    INCONCLUSIVE: "inconclusive",
    UNTESTABLE: "untestable since neither method learned",
}
# Each question sets one of `PAPER_ROWS` against another.
QUESTIONS = {
    "The TRU's bonus, over no bonus": (3, 0),
    "The TRU's bonus, over the observation's": (3, 1),
    "The GRU's bonus, over the observation's": (2, 1),
    "The TRU's bonus, over the GRU's": (3, 2),
}


def _effects(chapter: Chapter, results: Results, conditions: list[Condition]) -> None:
    data = pd.DataFrame(
        {"lead in score": question, "agent": agent, "tasks": ", ".join(map(titled, found.tasks))}
        | vars(found.lead)
        | {"includes tuning's luck": found.has_luck, "text": with_interval(found.lead)}
        for agent, rows in PAPER_ROWS.items()
        for question, (ours, theirs) in QUESTIONS.items()
        if (found := effect(results, conditions, rows[ours], rows[theirs]))
    )
    if data.empty:
        return
    columns = "under " + data["agent"].str.upper()
    shown = data.pivot_table("text", "lead in score", columns, "first", sort=False)
    covered = (data["agent"].str.upper() + " on " + data["tasks"]).unique()
    caption = (
        "A score is the mean return over training, from 0 for a random policy to 1 for the best. "
        f"Leads are means over tasks, with {1 - results.claims.alpha:.0%} intervals: "
        f"{'; '.join(covered)}."
    )
    if not data["includes tuning's luck"].all():
        caption += " Some tasks' tuning hides its luck, so these intervals are too narrow."
    chapter.table(shown.fillna("–").reset_index(), "findings", caption, data.drop(columns="text"))


def _placebo_leads(results: Results, conditions: list[Condition]) -> Iterator[str]:
    """Where noise beats the plain agent, so may a bonus that explores no better."""
    leads = []
    by_pair = groupby(lambda condition: (condition.task, condition.agent), conditions)
    for (task, agent), here in by_pair.items():
        kinds = controls_among(here)
        if PLAIN not in kinds or PLACEBO not in kinds:
            continue
        found = effect(results, here, kinds[PLACEBO].method, kinds[PLAIN].method)
        if found and (found.lead.low > 0 or found.lead.value >= results.claims.margin):
            leads.append(f"by {with_interval(found.lead)} on {titled(task)} under {agent.upper()}")
    if leads:
        yield (
            f"A placebo that pays noise leads the plain agent {', and '.join(leads)}. There, a "
            "bonus's lead may also come from luck in tuning or in seeds, and not from exploring."
        )


def _tally(source: str, verdicts: list[Verdict]) -> str:
    tally = Counter(verdict.finding.outcome for verdict in verdicts)
    parts = ", ".join(f"{tally[x]} {phrase}" for x, phrase in PHRASES.items() if tally[x])
    line = f"Verdicts on {ABOUT.get(source, f'the claims marked “{source}”')}: {parts}."
    facts = (verdict for verdict in verdicts if verdict.claim.fact)
    false = [fact.claim.wording for fact in facts if fact.finding.outcome == CONTRADICTED]
    if false:
        line += f" Counterexamples refute {' and '.join(f'“{wording}”' for wording in false)}."
    return line


def write(chapter: Chapter, results: Results) -> None:
    trained = {x: [y for y in results.of_group(x) if y.runs] for x in BASELINE_GROUPS}
    if results.plan.verdicts:
        _effects(chapter, results, trained["exploration"])
    judged = (verdict for verdict in judge(results) if verdict.finding.outcome != NOT_JUDGED)
    lines = [_tally(*pair) for pair in groupby(lambda x: x.claim.source, judged).items()]
    for conditions in trained.values():
        lines += rankings.leaders(results, conditions)
    lines += _placebo_leads(results, trained["exploration"])
    if lines:
        chapter.bullets(lines)
