"""This chapter follows each method up the rungs: its score, solved seeds and first reward."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis.compared import Compared
from rrm.analysis.measures import steps_to_first_reward
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.analysis.statistics import estimate
from rrm.report import plots, scores
from rrm.report.curves import by_method
from rrm.report.document import Chapter, mean_and_interval
from rrm.report.selections import last_rungs, of_figure_4, titled


def against_rung(results: Results, conditions: list[Condition]) -> Figure:
    agents = list(dict.fromkeys(condition.agent for condition in conditions))
    tasks = list(dict.fromkeys(condition.task for condition in conditions))
    colours = plots.colours(condition.method for condition in conditions)
    figure, axes = plots.grid(len(agents), len(tasks), 0.4, sharey=True)
    ladders = groupby(lambda condition: (condition.task, condition.method), conditions)
    for (task, method), ladder in ladders.items():
        ax = axes[agents.index(ladder[0].agent), tasks.index(task)]
        seeds = pd.DataFrame(
            {
                condition.rung: pd.Series(normalised(results, [condition], "area"))
                for condition in ladder
            }
        )
        plots.plot_seeds(ax, seeds.sort_index(axis=1), method, colours[method], "o")
        ax.set(title=f"{titled(task)}, {ladder[0].agent.upper()}", xlabel="rung")
        ax.set_xticks(seeds.columns)
    for ax in axes.flat:
        if not ax.lines:
            plots.mark_empty(ax)
    for row in axes:
        row[0].set_ylabel("score")
    plots.one_legend(figure)
    return figure


def _seeds(results: Results, conditions: list[Condition]) -> Figure:
    figure, places = by_method(conditions)
    for condition in conditions:
        ax, row, colour = places[condition.task, condition.method]
        finals = normalised(results, [condition], "final")
        spread = np.linspace(-0.3, 0.3, len(finals) + 2)[1:-1]
        ax.plot(finals, row + spread, "o", color=colour, markersize=2.5, alpha=0.7)
        ax.set(title=f"{titled(condition.place)}, {condition.agent.upper()}", xlabel="final score")
    return figure


def _score(results: Results, ladder: list[Condition]) -> dict[str, object]:
    found = estimate([*normalised(results, ladder, "area"), np.nan])
    text = mean_and_interval(float(found.mean), float(found.half_width), normalised=True)
    return {
        "task": ladder[0].task,
        "method": ladder[0].method,
        "rungs": len(ladder),
        "mean": float(found.mean),
        "ci95": float(found.half_width),
        "seeds": int(found.count),
        "text": text + scores.marks(ladder, int(found.count)),
    }


def write_scores(
    chapter: Chapter, results: Results, conditions: list[Condition], name: str
) -> None:
    ladders = groupby(lambda condition: (condition.task, condition.method), conditions).values()
    table = pd.DataFrame(_score(results, ladder) for ladder in ladders)
    chapter.table(
        scores.widen(table, ["method"], "task"),
        name,
        f"The normalised area over a task's rungs. {scores.LEGEND}",
        table.drop(columns="text"),
    )


def _solved(results: Results, condition: Condition) -> dict[str, object]:
    finals = normalised(results, [condition], "final")
    solved = int(np.sum(finals >= results.claims.solved))
    text = f"{solved} of {len(finals)}" if len(finals) else "–"
    return {"solved": solved, "seeds": len(finals), "text": text}


def _first_reward(condition: Condition) -> dict[str, object]:
    """A condition's runs are all censored at the same step, so the median needs no estimator."""
    steps = steps_to_first_reward(condition.runs)
    median = float(np.median(steps))
    censored = int(np.isinf(steps).sum())
    text = f"> {condition.config.steps:,}" if np.isinf(median) else f"{median:,.0f}"
    if censored:
        text += f" ({censored} never)"
    return {"median": median, "censored": censored, "seeds": len(steps), "text": text}


def _table_by_rung(
    chapter: Chapter,
    conditions: list[Condition],
    describe: Callable[[Condition], dict[str, object]],
    name: str,
    caption: str,
) -> None:
    table = pd.DataFrame(
        {"task": condition.task, "rung": condition.rung, "method": condition.method}
        | describe(condition)
        for condition in conditions
    )
    places = [condition.place for condition in conditions]
    shown = scores.widen(table.assign(task=places), ["method"], "task")
    chapter.table(shown, name, caption, table.drop(columns="text"))


def write(chapter: Chapter, results: Results) -> None:
    conditions = [condition for condition in results.of_group("exploration") if condition.runs]
    if not conditions:
        return
    chapter.text(
        "A run's area is its mean discounted return over training. On each rung it is normalised "
        "to 0 at a random policy's return, and to 1 at the optimum or, in a maze, at the shortest "
        "path's return. claims.yaml has the bounds of other tasks."
    )
    # A comparison has few methods, and all of them matter.
    drawn = conditions if isinstance(results, Compared) else of_figure_4(conditions)
    ladders = groupby(lambda condition: (condition.task, condition.method), drawn).values()
    climbed = [condition for ladder in ladders if len(ladder) > 1 for condition in ladder]
    if climbed:
        caption = f"How does each method hold up as a task gets harder? {plots.BANDS}"
        chapter.figure(against_rung(results, climbed), "score-by-rung", caption, climbed)
    hardest = last_rungs(conditions)
    chapter.figure(
        _seeds(results, hardest),
        "seeds",
        "Do a method's seeds agree? Each dot is one seed's final score, on the hardest rung.",
        hardest,
    )
    write_scores(chapter, results, conditions, "scores")
    caption = f"Seeds whose final normalised score is {results.claims.solved:g} or more."
    _table_by_rung(chapter, conditions, partial(_solved, results), "solved", caption)
    timed = [condition for condition in conditions if len(steps_to_first_reward(condition.runs))]
    if timed:
        caption = (
            "The median of the steps before the first positive reward. A run that never found one "
            "counts as later than any that did."
        )
        _table_by_rung(chapter, timed, _first_reward, "first-reward", caption)
