"""The page of `rrm compare`: one method against the baselines."""

from dataclasses import replace

import pandas as pd

from rrm.analysis import rules
from rrm.analysis.aggregates import mean_over_tasks
from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.compared import Compared, Duel, duels
from rrm.analysis.likeness import mixed_origins
from rrm.analysis.statistics import estimate
from rrm.config.choices import Choice
from rrm.planning.grouping import grouped
from rrm.report import across_tasks, exploration, plots, scores
from rrm.report.document import Chapter

VERDICTS = {rules.SUPPORTED: "better", rules.CONTRADICTED: "worse", rules.NO_EFFECT: "no better"}


def _spent(choice: Choice | None) -> str:
    if choice is None:
        return "not tuned"
    return f"{sum(len(trial.scores) for trial in choice.trials)} runs of {choice.steps:,} steps"


def notes(results: Compared) -> list[str]:
    """What a reader should know before any result."""
    method, challenge = results.method, results.plan.challenge
    lines = [*challenge.notes] if challenge else []
    for task, here in grouped(results.tuned.items(), lambda item: item[0][0]).items():
        spent = {name: _spent(choice) for (_, name), choice in here}
        own, others = spent.pop(method), " or ".join(dict.fromkeys(spent.values()))
        if results.tuned[task, method] is None:
            lines.append(
                f"{method} was not tuned on {task}; --tune does that. "
                f"The baselines' tuning: {others}."
            )
        elif own != others:
            lines.append(f"Tuning on {task} was unequal. {method}: {own}. Baselines: {others}.")
    if not results.plan.verdicts:
        lines.append("This scale is too small for a verdict.")
    return lines + mixed_origins([run for cell in results.cells for run in cell.runs])


def _verdict(duel: Duel, judged: bool) -> dict[str, object]:
    found = duel.finding
    outcome = VERDICTS.get(found.outcome, found.outcome) if judged else rules.NOT_JUDGED
    row = scores.of_finding(replace(found, outcome=outcome))
    return {"task": duel.task, "baseline": duel.baseline} | row


def verdicts(chapter: Chapter, results: Compared) -> None:
    if not (rows := [_verdict(duel, results.plan.verdicts) for duel in duels(results)]):
        return
    data, claims = pd.DataFrame(rows), results.claims
    chapter.text(
        f"Is {results.method} better than each baseline? The effect is its mean normalised area "
        "less the baseline's: 0 is a random policy's, and 1 the best possible. All intervals hold "
        f"together {1 - claims.alpha:.0%} of the time. “No better” rules out a gain of "
        f"{claims.margin:g}. More seeds narrow an inconclusive one."
    )
    shown = data[["task", "baseline", "verdict"]].join([scores.with_intervals(data), data["note"]])
    chapter.table(shown, "verdicts", "n counts the seeds of the side with fewer.", data)


def _with_interval(mean: float, half_width: float) -> str:
    spread = "" if pd.isna(half_width) else f" ± {half_width:.2f}"
    return f"{round(mean, 2) + 0:.2f}{spread}".replace("-", "−")


def ranking(chapter: Chapter, results: Compared) -> None:
    if not (common := on_common_tasks(results, results.cells, "area")).scores:
        return
    means = {method: mean_over_tasks(x) for method, x in common.scores.items()}
    means = dict(sorted(means.items(), key=lambda item: -item[1].value))
    chapter.text(across_tasks.scope(common))
    figure, ((axes,),) = plots.grid(1, 1, legend_inches=2.5)
    across_tasks.dots(axes, means, plots.colours(cell.method for cell in results.cells), "")
    axes.set_xlabel("mean normalised area")
    drawn = [x for x in results.cells if x.method in means and x.task in common.tasks]
    caption = "Which method is best? These are means over the tasks, with 95% intervals."
    chapter.figure(figure, "ranking", caption, drawn)
    data = pd.DataFrame(
        {"rank": rank, "method": method, "mean": band.value, "low": band.low, "high": band.high}
        | {"seeds": min(map(len, common.scores[method]))}
        for rank, (method, band) in enumerate(means.items(), 1)
    )
    shown = data[["rank", "method"]].assign(
        mean=list(map(_with_interval, data["mean"], data["high"] - data["mean"]))
    )
    for index, task in enumerate(common.tasks if common.tasks[1:] else []):
        found = [estimate(common.scores[method][index]) for method in means]
        shown[task] = [_with_interval(float(x.mean), float(x.half_width)) for x in found]
    caption = "Mean normalised area over each task's rungs, ± half the 95% interval."
    chapter.table(shown.join(data["seeds"]), "ranking", caption, data)


def curves(chapter: Chapter, results: Compared) -> None:
    metric, cells = "discounted_return", results.cells
    chapter.figure(
        exploration.curves_figure(results, cells, metric, "discounted return"),
        "curves",
        f"Which learns fastest? {plots.BANDS}",
        cells,
    )
    about = "Discounted return in the last tenth of training."
    exploration.final_table(chapter, results, cells, metric, "final-discounted-return", about)


def settings(chapter: Chapter, results: Compared) -> None:
    rows, published = [], {(cell.task, cell.method) for cell in results.published}
    for here in grouped(results.cells, lambda cell: cell.task).values():
        first = here[0].config.agent
        for cell in {cell.method: cell for cell in here}.values():
            agent, pair = cell.config.agent, (cell.task, cell.method)
            own = [f"{key} {x}" for key, x in agent.items() if first.get(key, x) != x]
            rows.append(
                {"task": cell.task, "method": cell.method}
                | {"runs": "published" if pair in published else "trained here"}
                | {"steps": f"{cell.config.steps:,}", "tuning": _spent(results.tuned[pair])}
                | {"agent's own options": ", ".join(own) or "–"}
            )
    caption = "The last column has the options in which an agent differs from its task's first."
    chapter.table(pd.DataFrame(rows), "settings", caption)
