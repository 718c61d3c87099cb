"""The page of `rrm compare` sets one method against the baselines."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis import rules
from rrm.analysis.aggregates import Band, mean_over_tasks
from rrm.analysis.common_tasks import CommonScores, on_common_tasks
from rrm.analysis.comparability import mixed_origins
from rrm.analysis.compared import Compared
from rrm.analysis.pairwise import NAMED, VERDICTS, PairwiseVerdict, pairwise_verdicts
from rrm.analysis.results import Condition
from rrm.analysis.statistics import estimate
from rrm.config.choices import Choice
from rrm.report import across_tasks, exploration, plots, scores
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter, mean_and_interval
from rrm.report.selections import last_rungs, titled

PHRASES = {
    "better": "is better than",
    "worse": "is worse than",
    "no better": "is no better than",
    rules.INCONCLUSIVE: "can't yet be told from",
    rules.UNTESTABLE: "can't be tested against",
    rules.NOT_JUDGED: "is not judged against",
}


def _spent(choice: Choice | None) -> str:
    if choice is None:
        return "not tuned"
    runs = sum(len(trial.scores) for trial in choice.trials)
    return f"{runs} runs of {choice.steps:,} steps at {choice.scale} scale"


def _tuning_notes(results: Compared) -> Iterator[str]:
    """Say on which tasks the method and its baselines were not tuned alike."""
    method = results.method
    for task, keys in groupby(0, results.tuned).items():
        own = results.tuned[task, method]
        others = [results.tuned[key] for key in keys if key != (task, method)]
        theirs = " or ".join(dict.fromkeys(map(_spent, others)))
        if own is None:
            yield f"{method} was not tuned on {task}, so it may do better with --tune."
            if any(others):
                yield f"The baselines' tuning: {theirs}."
            else:
                yield "Nor were the baselines, but their rows may hold values from a search."
        elif _spent(own) != theirs:
            yield f"Tuning on {task} was unequal. {method}: {_spent(own)}. Baselines: {theirs}."


def notes(results: Compared) -> list[str]:
    """Return what a reader should know before any result."""
    comparison = results.plan.comparison
    lines = [*(comparison.notes if comparison else []), *_tuning_notes(results)]
    if results.outdated_choices:
        names = ", ".join(dict.fromkeys(results.outdated_choices))
        lines.append(f"Tuned on older code or other settings: {names}.")
    if not results.plan.verdicts:
        lines.append("This scale is too small for a verdict.")
    runs = [run for condition in results.conditions for run in condition.runs]
    return lines + mixed_origins(runs)


def _verdict(pairwise: PairwiseVerdict) -> dict[str, object]:
    found = pairwise.finding
    row = scores.of_finding(replace(found, outcome=VERDICTS.get(found.outcome, found.outcome)))
    about = {"task": pairwise.task, "baseline": pairwise.baseline}
    return about | row | {"primary": pairwise.role, "seeds_needed": pairwise.seeds_needed}


def verdict_table(results: Compared) -> pd.DataFrame:
    return pd.DataFrame(map(_verdict, pairwise_verdicts(results)))


def primary_conditions(results: Compared) -> list[Condition]:
    """Return those of the method, and of the baselines that it is judged against."""
    primary = {(x.task, x.baseline) for x in pairwise_verdicts(results) if x.role}
    return [
        x
        for x in results.conditions
        if x.runs and (x.method == results.method or (x.task, x.method) in primary)
    ]


def shown(verdicts: pd.DataFrame) -> pd.DataFrame:
    labels = verdicts[["task", "baseline", "primary", "verdict"]]
    return labels.join([scores.with_intervals(verdicts), verdicts["note"]])


def _outlook(seeds: float) -> str:
    if math.isnan(seeds):
        return ""
    if math.isinf(seeds):
        return " At this effect, more seeds are unlikely to decide it."
    return f" At this effect it needs about {seeds:.0f} seeds: --most-seeds {seeds:.0f}."


def sentences(results: Compared, verdicts: pd.DataFrame) -> list[str]:
    lines = []
    for row in shown(verdicts).join(verdicts["seeds_needed"]).itertuples():
        if row.primary:
            role = "" if row.primary == NAMED else f", the {row.primary}"
            effect = "" if row.interval == "–" else f": {row.effect} ({row.interval})"
            lines.append(
                f"On {row.task}, {results.method} {PHRASES[row.verdict]} {row.baseline}{role}"
                f"{effect}{f'; {row.note}' if row.note else ''}.{_outlook(row.seeds_needed)}"
            )
    return lines


def effects_figure(results: Compared, verdicts: pd.DataFrame) -> Figure:
    by_task = verdicts.groupby("task", sort=False)
    figure, (axes,) = plots.grid(1, len(by_task), legend_inches=2.5, sharex=True)
    figure.set_figheight(1.1 + 0.24 * by_task.size().max())
    for ax, (task, here) in zip(axes, by_task, strict=True):
        bands = {x.baseline: Band(x.effect, x.low, x.high) for x in here.itertuples()}
        colours = {x.baseline: plots.BLUE if x.primary else plots.GREY for x in here.itertuples()}
        across_tasks.dots(ax, bands, colours, titled(task))
        ax.axvline(0, color=plots.BLACK, lw=0.9)
        ax.axvline(results.claims.margin, **plots.reference_style("margin"))
        ax.set_xlabel(f"lead of {results.method}")
    return figure


def verdicts(chapter: Chapter, results: Compared) -> None:
    data, claims = verdict_table(results), results.claims
    chapter.bullets(sentences(results, data))
    chapter.figure(
        effects_figure(results, data),
        "effects",
        f"How far does {results.method} lead each baseline? Blue comparisons are the primary ones, "
        "and the dashed line is the margin.",
        results.conditions,
    )
    chapter.text(
        f"An effect is {results.method}'s mean normalised area less the baseline's: 0 is a random "
        "policy's, and 1 the best possible. Only primary comparisons get a verdict. Their "
        f"intervals hold together on a task {1 - claims.alpha:.0%} of the time, however often "
        "seeds are added. Each of the others holds that often alone. “No better” rules out a gain "
        f"of {claims.margin:g}."
    )
    chapter.table(shown(data), "verdicts", "n counts the seeds of the side with fewer.", data)


def _ranking_table(chapter: Chapter, common: CommonScores, means: dict[str, Band]) -> None:
    data = pd.DataFrame(
        {
            "rank": rank,
            "method": method,
            "mean": band.value,
            "low": band.low,
            "high": band.high,
            "seeds": min(map(len, common.scores[method])),
        }
        for rank, (method, band) in enumerate(means.items(), 1)
    )
    table = data[["rank", "method"]].copy()
    table["mean"] = [
        mean_and_interval(float(band.value), float(band.high - band.value), normalised=True)
        for band in means.values()
    ]
    if len(common.tasks) > 1:
        for index, task in enumerate(common.tasks):
            estimates = [estimate(common.scores[method][index]) for method in means]
            table[task] = [
                mean_and_interval(float(found.mean), float(found.half_width), normalised=True)
                for found in estimates
            ]
    caption = "Mean normalised area over each task's rungs, ± half the 95% interval over seeds."
    chapter.table(table.join(data["seeds"]), "ranking", caption, data)


def ranking(chapter: Chapter, results: Compared) -> None:
    common = on_common_tasks(results, results.conditions, "area")
    if not common.scores:
        return
    means = {method: mean_over_tasks(areas) for method, areas in common.scores.items()}
    means = dict(sorted(means.items(), key=lambda item: -item[1].value))
    chapter.text(across_tasks.scope(common))
    figure, ((ax,),) = plots.grid(1, 1, legend_inches=2.5)
    colours = plots.colours(condition.method for condition in results.conditions)
    across_tasks.dots(ax, means, colours, "")
    ax.set_xlabel("mean normalised area")
    caption = "Which method is best? These are means over the tasks, with 95% intervals."
    chapter.figure(figure, "ranking", caption, common.conditions)
    _ranking_table(chapter, common, means)


def curves(chapter: Chapter, results: Compared) -> None:
    metric = "discounted_return"
    conditions = results.conditions
    primary = primary_conditions(results)
    if 0 < len(primary) < len(conditions):
        figure = curves_figure(results, primary, metric, "discounted return")
        caption = "Does it learn faster than the baselines that it is judged against?"
        chapter.figure(figure, "primary-curves", f"{caption} {plots.BANDS}", primary)
    figure = curves_figure(results, conditions, metric, "discounted return")
    chapter.figure(figure, "curves", f"Which of all learns fastest? {plots.BANDS}", conditions)
    about = "Discounted return in the last tenth of training."
    exploration.final_table(chapter, results, conditions, metric, "final-discounted-return", about)


def settings(chapter: Chapter, results: Compared) -> None:
    published = {(condition.task, condition.method) for condition in results.published}
    rows = []
    for task, here in groupby(lambda condition: condition.task, results.conditions).items():
        first = here[0].config.agent
        for condition in last_rungs(here):
            agent = condition.config.agent
            own = [
                f"{key} {value}" for key, value in agent.items() if first.get(key, value) != value
            ]
            rows.append(
                {
                    "task": task,
                    "method": condition.method,
                    "runs": "published"
                    if (task, condition.method) in published
                    else "trained here",
                    "steps": f"{condition.config.steps:,}",
                    "tuning": _spent(results.tuned[task, condition.method]),
                    "agent's own options": ", ".join(own) or "–",
                }
            )
    caption = "The last column has the options in which an agent differs from its task's first."
    chapter.table(pd.DataFrame(rows), "settings", caption)
