"""This chapter gives the verdict on each claim."""

from collections import Counter

import pandas as pd
from toolz import groupby

from rrm.analysis import rules
from rrm.analysis.results import Results
from rrm.analysis.verdicts import WEAK_PAIR, Verdict, judge
from rrm.config.params import FIGURE_4
from rrm.report import plots, scores
from rrm.report.document import Chapter
from rrm.report.selections import TITLES

WORKS = {"paper": "The paper", "poster": "The poster", "ours": "Our own claims about stacks"}
FORMER = "by 0.2's rule"
COLOURS = {
    rules.SUPPORTED: plots.GREEN,
    rules.CONTRADICTED: plots.RED,
    rules.NO_EFFECT: plots.ORANGE,
    rules.INCONCLUSIVE: plots.BLACK,
    rules.UNTESTABLE: plots.GREY,
    rules.NOT_JUDGED: plots.GREY,
}


def _table(chapter: Chapter, source: str, verdicts: list[Verdict]) -> None:
    data = pd.DataFrame(
        {
            "name": verdict.name,
            "claim": verdict.claim.wording,
            "section": verdict.claim.section,
            "task": verdict.task,
        }
        | scores.of_finding(verdict.finding)
        | {FORMER: verdict.finding.former}
        for verdict in verdicts
    )
    table = data[["verdict", "claim", "task"]].join([scores.with_intervals(data), data["note"]])
    if any(verdict.claim.compare and verdict.finding.seeds for verdict in verdicts):
        table[FORMER] = data[FORMER]
    if not any(data["task"]):
        table = table.drop(columns="task")
    caption = "For a claim about learning, n counts seeds. For the others it counts cases."
    if FORMER in table:
        caption += (
            " Release 0.2's rule left out tuning's luck, and split alpha over a claim's tasks."
        )
    chapter.table(table, f"verdicts-{source}", caption, data)


def _marked_outcome(finding: rules.Finding) -> str:
    return f"{finding.outcome} *" if WEAK_PAIR in finding.note else finding.outcome


def _at_a_glance(chapter: Chapter, verdicts: list[Verdict], heading: str, name: str) -> None:
    """Add a table of Figure 4's claims, with a column for each task."""
    rows = [
        {
            "claim": verdict.claim.wording,
            "task": TITLES.get(verdict.task, verdict.task),
            "verdict": _marked_outcome(verdict.finding),
        }
        for verdict in verdicts
        if verdict.claim.compare and FIGURE_4 in verdict.claim.compare.panels
    ]
    if not rows:
        return
    table = pd.DataFrame(rows).pivot_table("verdict", "claim", "task", "first", sort=False)
    known = [task for task in TITLES.values() if task in table]
    table = table[[*known, *table.columns.drop(known)]]
    chapter.heading(heading)
    chapter.table(
        table.fillna("–").reset_index(),
        name,
        "* marks a weak pair of task and agent, where even an oracle's bonus doesn't clearly lead. "
        "A dash marks a claim that is not made.",
    )


def _rungs_apart(chapter: Chapter, results: Results) -> None:
    rungs = sorted({condition.rung for condition in results.of_group("exploration")})
    if len(rungs) < 2:
        return
    judged = {rung: judge(results, rung) for rung in rungs}
    heading = "On rung 0 alone, the task as the paper describes it"
    _at_a_glance(chapter, judged.get(0, []), heading, "verdicts-on-rung-0")
    data = pd.DataFrame(
        {"name": verdict.name, "task": verdict.task, "comparison": label, "rung": rung}
        | scores.of_finding(finding)
        for rung, verdicts in judged.items()
        for verdict in verdicts
        for label, finding in verdict.comparisons.items()
        if finding.seeds
    )
    if not data.empty:
        shown = scores.with_intervals(data)
        texts = data.assign(text=shown["effect"] + " (" + shown["interval"] + ")")
        texts["rung"] = "rung " + texts["rung"].astype(str)
        chapter.heading("The effect on each rung")
        caption = "Differences in normalised score, each judged as if its rung were the only one."
        table = scores.widen(texts, ["task", "comparison"], "rung")
        chapter.table(table, "effects-by-rung", caption, data)


def by_source(verdicts: list[Verdict]) -> dict[str, list[Verdict]]:
    return groupby(lambda verdict: verdict.claim.source, verdicts)


def _introduction(results: Results, verdicts: list[Verdict]) -> str:
    claims = results.claims
    tally = Counter(verdict.finding.outcome for verdict in verdicts)
    counted = ", ".join(f"{tally[outcome]} {outcome}" for outcome in COLOURS if tally[outcome])
    text = (
        f"{len(verdicts)} claims: {counted}. "
        "The rules are in claims.yaml. A claim about learning is supported if all of its "
        "comparisons support it, and contradicted if one contradicts it. Its row shows the least "
        "favourable one: a difference in normalised score, with an interval that holds "
        f"{1 - claims.alpha:.0%} of the time, over seeds and over tuning's luck. To refute a "
        "claim, its comparisons on a task must hold that often together. To match is to "
        f"differ by less than {claims.margin:g}. “Untestable” means that neither method learned. "
        "“No effect” means that the interval rules out "
        "a gain of that size. A computed claim shows its mean and its range."
    )
    if results.plan.seed_schedules:
        text += " Seeds were added while a verdict was open, and n is the stage that decided it."
    return text


def write(chapter: Chapter, results: Results) -> None:
    verdicts = judge(results)
    if not verdicts:
        return
    chapter.text(_introduction(results, verdicts))
    if results.plan.verdicts:
        _at_a_glance(chapter, verdicts, "Figure 4 at a glance", "verdicts-at-a-glance")
        listed = verdicts
    else:
        listed = [verdict for verdict in verdicts if verdict.finding.outcome != rules.NOT_JUDGED]
    for source, here in by_source(listed).items():
        chapter.heading(WORKS.get(source, source))
        _table(chapter, source, here)
    if results.plan.verdicts:
        _rungs_apart(chapter, results)
