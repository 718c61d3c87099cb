"""The page of `rrm compare` sets one method against the baselines."""

from dataclasses import replace

import pandas as pd
from toolz import groupby

from rrm.analysis import rules
from rrm.analysis.aggregates import Band, mean_over_tasks
from rrm.analysis.common_tasks import CommonScores, on_common_tasks
from rrm.analysis.comparability import mixed_origins
from rrm.analysis.compared import Compared, PairwiseVerdict, pairwise_verdicts
from rrm.analysis.statistics import estimate
from rrm.config.choices import Choice
from rrm.report import across_tasks, exploration, plots, scores
from rrm.report.document import Chapter, mean_and_interval

VERDICTS = {rules.SUPPORTED: "better", rules.CONTRADICTED: "worse", rules.NO_EFFECT: "no better"}


def _spent(choice: Choice | None) -> str:
    if choice is None:
        return "not tuned"
    runs = sum(len(trial.scores) for trial in choice.trials)
    return f"{runs} runs of {choice.steps:,} steps at {choice.scale} scale"


def notes(results: Compared) -> list[str]:
    """Return what a reader should know before any result."""
    method = results.method
    comparison = results.plan.comparison
    lines = list(comparison.notes) if comparison else []
    by_task: dict[str, dict[str, str]] = {}
    for (task, name), choice in results.tuned.items():
        by_task.setdefault(task, {})[name] = _spent(choice)
    for task, spent in by_task.items():
        own = spent.pop(method)
        others = " or ".join(dict.fromkeys(spent.values()))
        if results.tuned[task, method] is None:
            lines.append(
                f"{method} was not tuned on {task}; --tune does that. "
                f"The baselines' tuning: {others}."
            )
        elif own != others:
            lines.append(f"Tuning on {task} was unequal. {method}: {own}. Baselines: {others}.")
    if results.outdated_choices:
        names = ", ".join(dict.fromkeys(results.outdated_choices))
        lines.append(f"Tuned on older code or other settings: {names}.")
    if not results.plan.verdicts:
        lines.append("This scale is too small for a verdict.")
    runs = [run for condition in results.conditions for run in condition.runs]
    return lines + mixed_origins(runs)


def _verdict(pairwise: PairwiseVerdict, judged: bool) -> dict[str, object]:
    found = pairwise.finding
    outcome = VERDICTS.get(found.outcome, found.outcome) if judged else rules.NOT_JUDGED
    row = scores.of_finding(replace(found, outcome=outcome))
    return {"task": pairwise.task, "baseline": pairwise.baseline} | row


def verdicts(chapter: Chapter, results: Compared) -> None:
    rows = [_verdict(pairwise, results.plan.verdicts) for pairwise in pairwise_verdicts(results)]
    if not rows:
        return
    claims = results.claims
    chapter.text(
        f"Is {results.method} better than each baseline? The effect is its mean normalised area "
        "less the baseline's: 0 is a random policy's, and 1 the best possible. All intervals hold "
        f"together {1 - claims.alpha:.0%} of the time. “No better” rules out a gain of "
        f"{claims.margin:g}. Doubling the seeds narrows an inconclusive one, but for the part "
        "that is tuning's luck."
    )
    data = pd.DataFrame(rows)
    shown = data[["task", "baseline", "verdict"]].join([scores.with_intervals(data), data["note"]])
    chapter.table(shown, "verdicts", "n counts the seeds of the side with fewer.", data)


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
    shown = data[["rank", "method"]].copy()
    shown["mean"] = [
        mean_and_interval(float(band.value), float(band.high - band.value), normalised=True)
        for band in means.values()
    ]
    if len(common.tasks) > 1:
        for index, task in enumerate(common.tasks):
            estimates = [estimate(common.scores[method][index]) for method in means]
            shown[task] = [
                mean_and_interval(float(found.mean), float(found.half_width), normalised=True)
                for found in estimates
            ]
    caption = "Mean normalised area over each task's rungs, ± half the 95% interval."
    chapter.table(shown.join(data["seeds"]), "ranking", caption, data)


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
    chapter.figure(
        exploration.curves_figure(results, conditions, metric, "discounted return"),
        "curves",
        f"Which learns fastest? {plots.BANDS}",
        conditions,
    )
    about = "Discounted return in the last tenth of training."
    exploration.final_table(chapter, results, conditions, metric, "final-discounted-return", about)


def settings(chapter: Chapter, results: Compared) -> None:
    published = {(condition.task, condition.method) for condition in results.published}
    rows = []
    for task, here in groupby(lambda condition: condition.task, results.conditions).items():
        first = here[0].config.agent
        for condition in exploration.last_rungs(here):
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
