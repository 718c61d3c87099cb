"""This chapter has the paper's Figure 4, and its tables."""

import itertools
import math
import textwrap
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from toolz import groupby, partition_all

from rrm.analysis.controls import controls, is_oracle
from rrm.analysis.curves import across_seeds, final_score
from rrm.analysis.optima import optimum
from rrm.analysis.results import Condition, Results
from rrm.report import plots, scores
from rrm.report.document import Chapter, number

Layout = list[list[tuple[str, str] | None]]  # rows of (agent, setting), with None for a gap
MOST_COLUMNS = 4
BEYOND_THE_PAPER = ("e3b", "noveld", "trail")
TITLES = {
    "clock": "Clock",
    "rocksample": "RockSample",
    "pointmaze": "PointMaze",
    "my-way-home": "My Way Home",
}


def last_rungs(conditions: list[Condition]) -> list[Condition]:
    """Return the last condition of each task and method."""
    return list(
        {(condition.task, condition.method): condition for condition in conditions}.values()
    )


def titled(place: str) -> str:
    task, comma, rung = place.partition(",")
    return TITLES.get(task, task) + comma + rung


def reference_scores(results: Results, condition: Condition, metric: str) -> dict[str, float]:
    if not metric.endswith("return"):
        return {}
    env = condition.config.env
    best = "shortest path" if math.isnan(optimum(env, metric)) else "optimal"
    return {
        best: results.best_score(condition, metric),
        "random": results.random_score(condition, metric),
    }


def _layout(conditions: list[Condition]) -> Layout:
    """Arrange the tasks as columns, with their rungs below one another.

    Where a panel varies something, its values are the columns instead.
    """
    varies = any(condition.point for condition in conditions)
    groups = groupby(lambda condition: condition.place if varies else condition.task, conditions)

    def rows_of(agent: str) -> list[tuple[str | None, ...]]:
        """Each agent has its own rungs."""
        settings = [
            list(dict.fromkeys(x.setting for x in here if varies or x.agent == agent))
            for here in groups.values()
        ]
        if not varies:
            return list(itertools.zip_longest(*settings))
        width = min(max(map(len, settings)), MOST_COLUMNS)
        lines = [line for group in settings for line in partition_all(width, group)]
        return [line + (None,) * (width - len(line)) for line in lines]

    agents = {x: rows_of(x) for x in dict.fromkeys(condition.agent for condition in conditions)}
    by_agent = [
        [[(agent, setting) if setting else None for setting in row] for row in rows]
        for agent, rows in agents.items()
    ]
    layout = [row for rows in by_agent for row in rows]
    if len(layout[0]) == 1 and len(layout) <= MOST_COLUMNS:  # one task reads better as a row
        width = max(map(len, by_agent))
        return [[place for (place,) in rows] + [None] * (width - len(rows)) for rows in by_agent]
    return layout


def _draw_curves(
    ax: Axes,
    results: Results,
    conditions: list[Condition],
    metric: str,
    colours: dict[str, str],
    log: bool,
) -> None:
    if not conditions:
        plots.mark_empty(ax)
        return
    for condition in conditions:
        seeds = across_seeds(condition.runs, metric)
        plots.plot_seeds(ax, seeds, condition.method, colours[condition.method], log=log)
    for name, value in reference_scores(results, conditions[0], metric).items():
        plots.reference_line(ax, value, name)
    plots.count_axis(ax)
    if metric.endswith("coverage"):
        ax.update_datalim([(0, 0)])  # or a few states would seem a large gap
        ax.autoscale_view(scalex=False)
    if log and ax.lines:
        plots.log_axis(ax, "y")


def curves_figure(
    results: Results, conditions: list[Condition], metric: str, label: str, log: bool = False
) -> Figure:
    layout = _layout(conditions)
    colours = plots.colours(condition.method for condition in conditions)
    tasks = {condition.task for condition in conditions}
    one_task_in_a_row = len(layout) == 1 and len(tasks) == 1
    varies = any(condition.point for condition in conditions)
    shared = "row" if one_task_in_a_row or varies else "col"
    figure, axes = plots.grid(len(layout), len(layout[0]), sharey=False if log else shared)
    finished = [condition for condition in conditions if condition.runs]
    by_place = groupby(lambda condition: (condition.agent, condition.setting), finished)
    for row, places in zip(axes, layout, strict=True):
        for ax, place in zip(row, places, strict=True):
            if place is None:
                ax.set_axis_off()
                continue
            agent, setting = place
            ax.set_title(textwrap.fill(f"{titled(setting)}, {agent.upper()}", 38))
            _draw_curves(ax, results, by_place.get(place, []), metric, colours, log)
        row[0].set_ylabel(label)
        plots.legend_beside(row)
    return figure


def by_method(
    conditions: list[Condition],
) -> tuple[Figure, dict[tuple[str, str], tuple[Axes, int, str]]]:
    """Make a plot for each task–agent pair, with a row for each method.

    Return the figure and, by task and method, the plot, the row and the colour.
    """
    agents = groupby(lambda condition: condition.agent, conditions)
    tasks = list(dict.fromkeys(condition.task for condition in conditions))
    figure, axes = plots.grid(len(agents), len(tasks), 0.8, sharex=True, sharey="row")
    places = {}
    for row_axes, here in zip(axes, agents.values(), strict=True):
        colours = plots.colours(condition.method for condition in here)
        methods = list(colours)
        row_axes[0].set_yticks(range(len(methods)), methods)
        row_axes[0].set_ylim(len(methods) - 0.5, -0.5)
        for condition in here:
            ax = row_axes[tasks.index(condition.task)]
            row = methods.index(condition.method)
            places[condition.task, condition.method] = ax, row, colours[condition.method]
    axes[0, 0].update_datalim([(0, 0), (1, 0)])
    for ax in axes.flat:
        ax.tick_params(labelbottom=True)
    return figure, places


def final_table(
    chapter: Chapter,
    results: Results,
    conditions: list[Condition],
    metric: str,
    name: str,
    about: str,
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
        random = {"method": "random policy"}
        best = {"method": "optimum or shortest path"}
        for setting, here in groupby(lambda condition: condition.setting, conditions).items():
            random[setting] = number(results.random_score(here[0], metric))
            best[setting] = number(results.best_score(here[0], metric))
        shown.loc[len(shown)] = pd.Series(random)
        shown.loc[len(shown)] = pd.Series(best)
    chapter.table(shown, name, f"{about} {scores.LEGEND}", table.drop(columns="text"))


def _controls(chapter: Chapter, results: Results) -> None:
    found = controls(results)
    if not found:
        return
    chapter.heading("Which pairs of task and agent can tell methods apart?")
    chapter.text(
        "The oracle counts true hidden states, which the other bonuses can only approximate. A "
        "cell is informative if, on some rung, the oracle's final normalised score beats the plain "
        f"agent's and any placebo's by {results.claims.informative:g}. Elsewhere exploring has not "
        "been shown to pay at this budget, and the verdicts call the pair weak."
    )
    data = pd.DataFrame(
        {
            "task": control.task,
            "agent": control.agent,
            "cell": "informative" if control.passed else "weak",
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
        data[["task", "agent", "cell", "rung", "rival"]].join(scores.with_intervals(data)),
        "controls",
        "The oracle's lead over the better control, on the rung where it is largest, with Welch's "
        f"{1 - results.claims.alpha:.0%} interval.",
        data,
    )


def _curves(chapter: Chapter, results: Results, conditions: list[Condition]) -> None:
    """Bonuses that the paper doesn't have get a figure of their own, or neither could be read."""

    def draw(shown: list[Condition], name: str, question: str) -> None:
        figure = curves_figure(results, shown, "discounted_return", "discounted return")
        chapter.figure(figure, name, f"{question} {plots.BANDS}", shown)

    def is_beyond(condition: Condition) -> bool:
        return condition.config.bonus["name"] in BEYOND_THE_PAPER

    def is_reference(condition: Condition) -> bool:
        memory = (condition.config.memory or {}).get("name")
        return condition.config.bonus["name"] == "none" or memory == "tru" or is_oracle(condition)

    papers = [condition for condition in conditions if not is_beyond(condition)]
    draw(papers or conditions, "figure-4", "Figure 4. Which of the paper's bonuses learns fastest?")
    if 0 < len(papers) < len(conditions):
        shown = [
            condition for condition in conditions if is_beyond(condition) or is_reference(condition)
        ]
        draw(shown, "beyond-the-paper", "Do other bonuses beat the paper's?")


def write(chapter: Chapter, results: Results) -> None:
    conditions = results.of_group("exploration")
    if not conditions:
        return
    introduction = (
        "Does a bonus over random recurrent memories of the history explore better than one over "
        "observations? Within a row, methods share their agent and its settings, but for what "
        "tuning sets. The oracle is a control, not one of the paper's methods: it counts visits to "
        "the true hidden state."
    )
    if any(condition.config.bonus["name"] == "placebo" for condition in conditions):
        introduction += " The placebo, another control, pays noise."
    if any(condition.rung for condition in conditions):
        introduction += " Each rung of a task is harder to explore than the one before it."
    chapter.text(introduction)
    _curves(chapter, results, conditions)
    for metric, kind in (("discounted_return", "Discounted"), ("return", "Undiscounted")):
        name = f"final-{metric.replace('_', '-')}"
        about = f"{kind} return in the last tenth of training."
        final_table(chapter, results, conditions, metric, name, about)
    _controls(chapter, results)

    covered = [
        condition
        for condition in last_rungs(conditions)
        if any("coverage" in run.final for run in condition.runs)
    ]
    if covered:
        chapter.heading("Coverage of hidden states")
        chapter.figure(
            curves_figure(results, covered, "coverage", "states ever visited"),
            "coverage",
            "Which bonus reaches the most hidden states? In the mazes a state is a place.",
            covered,
        )
