"""These figures have a plot for each task and agent."""

import itertools
import math
import textwrap
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from toolz import groupby, partition_all

from rrm.analysis.curves import across_seeds
from rrm.analysis.optima import optimum
from rrm.analysis.results import Condition, Results
from rrm.records.run import SCORES
from rrm.report import plots
from rrm.report.selections import titled

Layout = list[list[tuple[str, str] | None]]  # rows of (agent, setting), with None for a gap
MOST_COLUMNS = 4


def reference_scores(results: Results, condition: Condition, metric: str) -> dict[str, float]:
    if metric not in SCORES:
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
    results: Results,
    conditions: list[Condition],
    metric: str,
    label: str,
    log: bool = False,
    name: Callable[[str], str] = str,
) -> Figure:
    """`name` gives a method's name in the legend."""
    layout = _layout(conditions)
    colours = plots.colours(condition.method for condition in conditions)
    tasks = {condition.task for condition in conditions}
    one_task_in_a_row = len(layout) == 1 and len(tasks) == 1
    varies = any(condition.point for condition in conditions)
    shared = "row" if one_task_in_a_row or varies else "col"
    figure, axes = plots.grid(len(layout), len(layout[0]), 0.4, sharey=False if log else shared)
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
    plots.one_legend(figure, name)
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
