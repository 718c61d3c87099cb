"""This chapter aggregates Figure 4's methods across all of its tasks."""

import pandas as pd
from matplotlib.axes import Axes
from toolz import groupby, valmap

from rrm.analysis import aggregates
from rrm.analysis.aggregates import Band, Scores
from rrm.analysis.common_tasks import CommonScores, on_common_tasks
from rrm.analysis.results import Results
from rrm.report import plots
from rrm.report.document import Chapter

DRAWN = "IQM of area"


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
        DRAWN: valmap(aggregates.interquartile_mean, areas),
        "IQM of final score": valmap(aggregates.interquartile_mean, finals),
        f"P(area > {first}'s)": {
            method: aggregates.probability_of_improvement(areas[method], areas[first])
            for method in others
        },
    }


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
    figure, (axes,) = plots.grid(1, len(compared), legend_inches=2.0, sharex=True)
    rows = []
    for ax, (agent, common) in zip(axes, compared.items(), strict=True):
        finals = on_common_tasks(results, by_agent[agent], "final")
        statistics = _statistics(common.scores, finals.scores)
        ranked = dict(sorted(statistics[DRAWN].items(), key=lambda item: -item[1].value))
        dots(ax, ranked, plots.colours(common.scores), agent.upper())
        ax.set_xlabel("interquartile mean of the score")
        for title, bands in statistics.items():
            labels = {"agent": agent, "statistic": title, "tasks": len(common.tasks)}
            for method, band in bands.items():
                rows.append(labels | {"method": method} | valmap(float, vars(band)))
    chapter.figure(
        figure,
        "across-tasks",
        "Which bonus is best over all tasks? Bars are 95% stratified bootstrap intervals over "
        "seeds alone (Agarwal et al., 2021). A seed's score on a task is its mean over the rungs.",
        [condition for common in compared.values() for condition in common.conditions],
    )
    caption = "The same as numbers, with final scores and the chances of beating the first method."
    chapter.table(pd.DataFrame(rows), "across-tasks", caption, folded=True)
