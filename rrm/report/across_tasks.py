"""Figure 4's methods across all of its tasks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from toolz import groupby

from rrm.analysis import aggregates
from rrm.analysis.aggregates import Band
from rrm.analysis.common_tasks import CommonScores, on_common_tasks
from rrm.analysis.results import Results
from rrm.report import plots
from rrm.report.document import Chapter

THRESHOLDS = np.linspace(0, 1, 51)


def scope(common: CommonScores) -> str:
    """What a reader must know of an aggregate."""
    left_out = (f" {method} is left out ({why})." for method, why in common.left_out.items())
    return f"Over {', '.join(common.tasks)}.{''.join(left_out)}"


def dots(axes: Axes, bands: dict[str, Band], colours: dict[str, str], title: str) -> None:
    for row, (method, band) in enumerate(bands.items()):
        axes.hlines(row, band.low, band.high, color=colours[method], linewidth=5, alpha=0.35)
        axes.plot(band.value, row, "o", color=colours[method], markersize=4)
    axes.set_yticks(range(len(bands)), list(bands))
    axes.set(title=title, ylim=(len(bands) - 0.5, -0.5))


def write(chapter: Chapter, results: Results) -> None:
    by_agent = groupby(lambda condition: condition.agent, results.of_group("exploration"))
    common = {
        agent: on_common_tasks(results, conditions, "area")
        for agent, conditions in by_agent.items()
    }
    if lines := [f"{agent.upper()}: {scope(x)}" for agent, x in common.items() if x.tasks]:
        chapter.bullets(lines)
    if not (areas := {agent: x.scores for agent, x in common.items() if len(x.scores) > 1}):
        return
    figure, axes = plots.grid(len(areas), 4, legend_inches=2.0)
    rows = []
    for row, (agent, scores) in zip(axes, areas.items(), strict=True):
        colours, first = plots.colours(scores), next(iter(scores))
        finals = on_common_tasks(results, by_agent[agent], "final").scores
        statistics = {
            "IQM of area": {m: aggregates.interquartile_mean(x) for m, x in scores.items()},
            "IQM of final score": {m: aggregates.interquartile_mean(x) for m, x in finals.items()},
            f"P(area > {first}'s)": {
                method: aggregates.probability_of_improvement(x, scores[first])
                for method, x in scores.items()
                if method != first
            },
        }
        for panel, (title, bands) in zip(row, statistics.items(), strict=False):
            dots(panel, bands, colours, title)
            about = {"agent": agent, "statistic": title, "tasks": len(scores[first])}
            rows += [
                about | {"method": method} | {k: float(x) for k, x in vars(band).items()}
                for method, band in bands.items()
            ]
        row[2].axvline(0.5, color=plots.GREY, linewidth=0.8)
        for method, x in scores.items():
            band, colour = aggregates.performance_profile(x, THRESHOLDS), colours[method]
            row[3].plot(THRESHOLDS, band.value, color=colour, label=method)
            row[3].fill_between(THRESHOLDS, band.low, band.high, color=colour, alpha=0.1, lw=0)
        row[3].set(title="Performance profile", xlabel="area τ", ylabel="share of runs above τ")
        plots.legend_beside(row)
    chapter.figure(
        figure,
        "across-tasks",
        "Which bonus is best over all tasks? Interquartile means (IQM), chances of improvement and "
        "performance profiles, with 95% stratified bootstrap intervals (Agarwal et al., 2021). "
        "A seed's score on a task is its mean over the rungs.",
        [
            condition
            for agent, scores in areas.items()
            for condition in by_agent[agent]
            if condition.method in scores and condition.task in common[agent].tasks
        ],
    )
    chapter.table(pd.DataFrame(rows), "across-tasks", "The same as numbers.", folded=True)
