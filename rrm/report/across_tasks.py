"""This chapter aggregates Figure 4's methods across all of its tasks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from toolz import groupby, valmap

from rrm.analysis import aggregates
from rrm.analysis.aggregates import Band, Scores
from rrm.analysis.common_tasks import CommonScores, on_common_tasks
from rrm.analysis.results import Results
from rrm.report import plots
from rrm.report.document import Chapter

THRESHOLDS = np.linspace(0, 1, 51)


def scope(common: CommonScores) -> str:
    """Return what a reader must know of an aggregate."""
    left_out = (f" {method} is left out ({why})." for method, why in common.left_out.items())
    return f"Over {', '.join(common.tasks)}.{''.join(left_out)}"


def dots(ax: Axes, bands: dict[str, Band], colours: dict[str, str], title: str) -> None:
    for row, (method, band) in enumerate(bands.items()):
        ax.hlines(row, band.low, band.high, color=colours[method], linewidth=5, alpha=0.35)
        ax.plot(band.value, row, "o", color=colours[method], markersize=4)
    ax.set_yticks(range(len(bands)), list(bands))
    ax.set(title=title, ylim=(len(bands) - 0.5, -0.5))


def _statistics(areas: dict[str, Scores], finals: dict[str, Scores]) -> dict[str, dict[str, Band]]:
    """Return the bands by title, and then by method."""
    first, *others = areas
    return {
        "IQM of area": valmap(aggregates.interquartile_mean, areas),
        "IQM of final score": valmap(aggregates.interquartile_mean, finals),
        f"P(area > {first}'s)": {
            method: aggregates.probability_of_improvement(areas[method], areas[first])
            for method in others
        },
    }


def _profiles(ax: Axes, areas: dict[str, Scores], colours: dict[str, str]) -> None:
    for method, scores in areas.items():
        band = aggregates.performance_profile(scores, THRESHOLDS)
        ax.plot(THRESHOLDS, band.value, color=colours[method], label=method)
        ax.fill_between(THRESHOLDS, band.low, band.high, color=colours[method], alpha=0.1, lw=0)
    ax.set(title="Performance profile", xlabel="area τ", ylabel="share of runs above τ")


def write(chapter: Chapter, results: Results) -> None:
    by_agent = groupby(lambda condition: condition.agent, results.of_group("exploration"))
    areas = {
        agent: on_common_tasks(results, conditions, "area")
        for agent, conditions in by_agent.items()
    }
    lines = [f"{agent.upper()}: {scope(common)}" for agent, common in areas.items() if common.tasks]
    if lines:
        chapter.bullets(lines)
    compared = {agent: common for agent, common in areas.items() if len(common.scores) > 1}
    if not compared:
        return
    figure, axes = plots.grid(len(compared), 4, legend_inches=2.0)
    rows = []
    drawn = []
    for row_axes, (agent, common) in zip(axes, compared.items(), strict=True):
        colours = plots.colours(common.scores)
        finals = on_common_tasks(results, by_agent[agent], "final")
        statistics = _statistics(common.scores, finals.scores)
        for ax, (title, bands) in zip(row_axes[:3], statistics.items(), strict=True):
            dots(ax, bands, colours, title)
            labels = {"agent": agent, "statistic": title, "tasks": len(common.tasks)}
            for method, band in bands.items():
                rows.append(labels | {"method": method} | valmap(float, vars(band)))
        row_axes[2].axvline(0.5, color=plots.GREY, linewidth=0.8)
        _profiles(row_axes[3], common.scores, colours)
        plots.legend_beside(row_axes)
        drawn += common.conditions
    chapter.figure(
        figure,
        "across-tasks",
        "Which bonus is best over all tasks? Interquartile means (IQM), chances of improvement and "
        "performance profiles, with 95% stratified bootstrap intervals (Agarwal et al., 2021). "
        "A seed's score on a task is its mean over the rungs.",
        drawn,
    )
    chapter.table(pd.DataFrame(rows), "across-tasks", "The same as numbers.", folded=True)
