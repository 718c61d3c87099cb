"""These chapters have the paper's Figure 4, and the controls that it is read against."""

from functools import partial

import pandas as pd
from toolz import unique

from rrm.analysis.controls import controls
from rrm.analysis.curves import final_score
from rrm.analysis.results import Condition, Results
from rrm.report import plots, scores
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter
from rrm.report.selections import (
    as_in_the_paper,
    first_rungs,
    is_control,
    last_rungs,
    of_figure_4,
)

RETURN = "discounted_return", "discounted return"


def final_table(
    chapter: Chapter,
    results: Results,
    conditions: list[Condition],
    metric: str,
    name: str,
    about: str,
    folded: bool = False,
) -> None:
    conditions = [condition for condition in conditions if condition.runs]
    if not conditions:
        return
    measure = partial(final_score, metric=metric)
    table = pd.DataFrame(
        scores.score(condition, measure) | {"method": condition.label} for condition in conditions
    )
    labelled = table.assign(
        method=[condition.method for condition in conditions],
        task=[condition.setting for condition in conditions],
    )
    shown = scores.widen(labelled, ["method"], "task")
    if metric.endswith("return"):
        references = pd.DataFrame(
            {
                condition.setting: {
                    "random policy": results.random_score(condition, metric),
                    "optimum or shortest path": results.best_score(condition, metric),
                }
                for condition in unique(conditions, lambda condition: condition.setting)
            }
        )
        shown = pd.concat([shown, references.dropna(how="all").reset_index(names="method")])
    chapter.table(shown, name, f"{about} {scores.LEGEND}", table.drop(columns="text"), folded)


def write_figure_4(chapter: Chapter, results: Results) -> None:
    conditions = of_figure_4(results.of_group("exploration"))
    shown = first_rungs(conditions)
    if not shown:
        return
    caption = f"Which of the paper's bonuses learns fastest? {plots.BANDS}"
    if len(shown) < len(conditions):
        caption += " This is each task's easiest rung. Scores and verdicts cover all of its rungs."
    figure = curves_figure(results, shown, *RETURN, name=as_in_the_paper)
    chapter.figure(figure, "figure-4", caption, shown)


def _leads(chapter: Chapter, results: Results) -> None:
    found = controls(results)
    if not found:
        return
    chapter.text(
        "A pair of task and agent is informative if, on some rung, the oracle's final normalised "
        f"score beats the plain agent's and any placebo's by {results.claims.informative:g}. "
        "Elsewhere exploring has not been shown to pay at this budget, and the pair is weak."
    )
    data = pd.DataFrame(
        {
            "task": control.task,
            "agent": control.agent,
            "pair": "informative" if control.passed else "weak",
            "effect": control.lead.value,
            "low": control.lead.low,
            "high": control.lead.high,
            "n": control.seeds,
            "rung": control.rung,
            "rival": control.rival,
        }
        for control in found
    )
    chapter.table(
        data[["task", "agent", "pair", "rung", "rival"]].join(scores.with_intervals(data)),
        "controls",
        "The oracle's lead over the better control, on the rung where it is largest, with Welch's "
        f"{1 - results.claims.alpha:.0%} interval.",
        data,
    )


def write_controls(chapter: Chapter, results: Results) -> None:
    shown = last_rungs(list(filter(is_control, results.of_group("exploration"))))
    if not shown:
        return
    chapter.text(
        "Three controls show whether a task can tell bonuses apart. The plain agent has no bonus, "
        "the placebo pays noise, and the oracle counts the true hidden states, which a real bonus "
        "can only approximate."
    )
    caption = f"Does exploring pay on each task's hardest rung? {plots.BANDS}"
    chapter.figure(curves_figure(results, shown, *RETURN), "controls", caption, shown)
    _leads(chapter, results)


def write_returns(chapter: Chapter, results: Results) -> None:
    for metric, kind in (("discounted_return", "Discounted"), ("return", "Undiscounted")):
        name = f"final-{metric.replace('_', '-')}"
        about = f"{kind} return in the last tenth of training."
        final_table(chapter, results, results.of_group("exploration"), metric, name, about)
