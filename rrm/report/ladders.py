"""Figure 4's methods over each task's rungs: score, seeds that solve it, and the first reward."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis.measures import steps_to_first_reward
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.analysis.statistics import estimate
from rrm.report import plots, scores
from rrm.report.document import Chapter, mean_and_interval
from rrm.report.exploration import by_method, last_rungs, titled


def against_rung(results: Results, conditions: list[Condition]) -> Figure:
    agents = list(dict.fromkeys(condition.agent for condition in conditions))
    tasks = list(dict.fromkeys(condition.task for condition in conditions))
    colours = plots.colours(condition.method for condition in conditions)
    figure, axes = plots.grid(len(agents), len(tasks), sharey=True)
    for (task, method), ladder in groupby(lambda c: (c.task, c.method), conditions).items():
        panel = axes[agents.index(ladder[0].agent), tasks.index(task)]
        seeds = pd.DataFrame({c.rung: pd.Series(normalised(results, [c], "area")) for c in ladder})
        plots.plot_seeds(panel, seeds.sort_index(axis=1), method, colours[method], "o")
        panel.set(title=f"{titled(task)}, {ladder[0].agent.upper()}", xlabel="rung")
        panel.set_xticks(seeds.columns)
    for row in axes:
        row[0].set_ylabel("normalised area")
        plots.legend_beside(row)
    return figure


def _seeds(results: Results, conditions: list[Condition]) -> Figure:
    figure, places = by_method(conditions)
    for condition in conditions:
        panel, row, colour = places[condition.task, condition.method]
        finals = normalised(results, [condition], "final")
        spread = np.linspace(-0.3, 0.3, len(finals) + 2)[1:-1]
        panel.plot(finals, row + spread, "o", color=colour, markersize=2.5, alpha=0.7)
        panel.set(
            title=f"{titled(condition.place)}, {condition.agent.upper()}", xlabel="final score"
        )
    return figure


def _score(results: Results, ladder: list[Condition]) -> dict[str, object]:
    found = estimate([*normalised(results, ladder, "area"), np.nan])
    mean, half_width = float(found.mean), float(found.half_width)
    text = mean_and_interval(mean, half_width, normalised=True)
    about = {"task": ladder[0].task, "method": ladder[0].method, "rungs": len(ladder)}
    return about | {"mean": mean, "ci95": half_width, "seeds": int(found.count), "text": text}


def write_scores(
    chapter: Chapter, results: Results, conditions: list[Condition], name: str
) -> None:
    ladders = groupby(lambda condition: (condition.task, condition.method), conditions).values()
    table = pd.DataFrame(_score(results, ladder) for ladder in ladders)
    chapter.table(
        scores.widen(table, ["method"], "task"),
        name,
        "The mean normalised area over a task's rungs, ± half the 95% interval over seeds.",
        table.drop(columns="text"),
    )


def _solved(results: Results, condition: Condition) -> dict[str, object]:
    finals = normalised(results, [condition], "final")
    solved = int(np.sum(finals >= results.claims.solved))
    text = f"{solved} of {len(finals)}" if len(finals) else "–"
    return {"solved": solved, "seeds": len(finals), "text": text}


def _first_reward(condition: Condition) -> dict[str, object]:
    """All of a cell's runs are censored at the same step, so the median needs no estimator."""
    steps = steps_to_first_reward(condition.runs)
    median, censored = float(np.median(steps)), int(np.isinf(steps).sum())
    text = f"> {condition.config.steps:,}" if np.isinf(median) else f"{median:,.0f}"
    text += f" ({censored} never)" * bool(censored)
    return {"median": median, "censored": censored, "seeds": len(steps), "text": text}


def _by_rung(
    chapter: Chapter,
    conditions: list[Condition],
    rows: list[dict[str, object]],
    name: str,
    caption: str,
) -> None:
    labels = pd.DataFrame({"task": c.task, "rung": c.rung, "method": c.method} for c in conditions)
    table = labels.join(pd.DataFrame(rows))
    shown = scores.widen(
        table.assign(task=[condition.place for condition in conditions]), ["method"], "task"
    )
    chapter.table(shown, name, caption, table.drop(columns="text"))


def write(chapter: Chapter, results: Results) -> None:
    if not (
        conditions := [condition for condition in results.of_group("exploration") if condition.runs]
    ):
        return
    chapter.text(
        "A run's area is its mean discounted return over training. On each rung it is normalised "
        "to 0 at a random policy's return, and to 1 at the optimum or, in a maze, at the shortest "
        "path's return. claims.yaml has the bounds of other tasks."
    )
    ladders = groupby(lambda condition: (condition.task, condition.method), conditions).values()
    if climbed := [condition for ladder in ladders if len(ladder) > 1 for condition in ladder]:
        caption = f"How does each method hold up as a task gets harder? {plots.BANDS}"
        chapter.figure(against_rung(results, climbed), "score-by-rung", caption, climbed)
    chapter.figure(
        _seeds(results, hardest := last_rungs(conditions)),
        "seeds",
        "Do a method's seeds agree? Each dot is one seed's final score, on the hardest rung.",
        hardest,
    )
    write_scores(chapter, results, conditions, "scores")
    caption = f"Seeds whose final normalised score is {results.claims.solved:g} or more."
    _by_rung(
        chapter,
        conditions,
        [_solved(results, condition) for condition in conditions],
        "solved",
        caption,
    )
    if timed := [
        condition for condition in conditions if len(steps_to_first_reward(condition.runs))
    ]:
        caption = "The median of the steps before the first positive reward. A run that never "
        caption += "found one counts as later than any that did."
        _by_rung(chapter, timed, list(map(_first_reward, timed)), "first-reward", caption)
