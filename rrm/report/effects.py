"""These chapters show comparisons as estimates with intervals, against the margin."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rrm.analysis.results import Results
from rrm.analysis.verdicts import Verdict, judge
from rrm.config.params import FIGURE_4
from rrm.report import plots, scores
from rrm.report.document import Chapter, Source
from rrm.report.selections import as_in_the_paper, titled
from rrm.report.verdicts import COLOURS, FORMER, WORKS, by_source


def _comparisons(verdicts: list[Verdict]) -> pd.DataFrame:
    return pd.DataFrame(
        {"name": verdict.name, "task": verdict.task, "comparison": label}
        | {"agent": next((condition.agent for condition in verdict.conditions[label]), "")}
        | scores.of_finding(finding)
        | {FORMER: finding.former}
        for verdict in verdicts
        for label, finding in verdict.comparisons.items()
        if finding.seeds
    )


def _sources(results: Results, verdicts: list[Verdict]) -> list[Source]:
    sources: list[Source] = []
    for verdict in verdicts:
        for conditions in verdict.conditions.values():
            sources += conditions
    measures = {verdict.claim.compare.measure for verdict in verdicts if verdict.claim.compare}
    if "coverage" in measures:
        sources += [folder for _, folder in results.all_computed("counts")]
    return sources


def _draw(ax: Axes, table: pd.DataFrame, margin: float) -> None:
    """The table's index says on which row each comparison lies."""
    ax.axvspan(-margin, margin, color=plots.GREY, alpha=0.15, linewidth=0)
    ax.axvline(0, color=plots.GREY, linewidth=0.8)
    for outcome, here in table.groupby("verdict"):
        colour = COLOURS[str(outcome)]
        ax.hlines(here.index, here["low"], here["high"], color=colour, linewidth=1.2)
        ax.plot(here["effect"], here.index, "o", color=colour, markersize=3.5, label=outcome)


def _reach(table: pd.DataFrame, margin: float) -> float:
    widest = max(margin, table[["effect", "low", "high"]].abs().max().max())
    return min(1.1 * widest, max(1.0, table["effect"].abs().max()) + 0.2)


def _by_task(table: pd.DataFrame, margin: float) -> Figure:
    """Draw the comparisons in Figure 4's shape, with a row of plots for each agent."""
    tasks, agents = table["task"].unique(), table["agent"].unique()
    figure, axes = plots.grid(len(agents), len(tasks), 0.4, sharex=True, sharey="row")
    for row, agent in zip(axes, agents, strict=True):
        own = table[table["agent"] == agent]
        positions, labels = own["comparison"].factorize()
        own = own.set_index(positions)
        for ax, task in zip(row, tasks, strict=True):
            ax.set_title(f"{titled(task)}, {agent.upper()}")
            if task in own["task"].to_numpy():
                _draw(ax, own[own["task"] == task], margin)
            else:
                ax.text(0.5, 0.5, "no runs", color=plots.GREY, ha="center", transform=ax.transAxes)
        names = [" − ".join(map(as_in_the_paper, label.split(" − "))) for label in labels]
        row[0].set_yticks(range(len(names)), names)
        row[0].set_ylim(len(names) - 0.5, -0.5)
    reach = _reach(table, margin)
    for ax in axes[-1]:
        ax.set(xlim=(-reach, reach), xlabel="lead in score")
        ax.xaxis.set_major_locator(MaxNLocator(5))
    plots.one_legend(figure)
    return figure


def _forest(table: pd.DataFrame, margin: float) -> Figure:
    figure, ((ax,),) = plots.grid(1, 1, legend_inches=6.8)
    figure.set_figheight(0.7 + 0.15 * len(table))
    _draw(ax, table, margin)
    for row, name in table["name"][table["name"] != table["name"].shift()].items():
        ax.axhline(row - 0.5, color="#DDDDDD", linewidth=0.6)
        beside = ax.get_yaxis_transform()
        ax.text(1.01, row, name, transform=beside, va="center", fontsize=7, parse_math=False)
    ax.set_yticks(table.index, table["task"] + ": " + table["comparison"], fontsize=7)
    reach = _reach(table, margin)
    ax.set(xlim=(-reach, reach), ylim=(len(table) - 0.5, -0.5), xlabel="lead in score")
    plots.one_legend(figure)
    return figure


def write_figure_4s(chapter: Chapter, results: Results) -> None:
    verdicts = [
        verdict
        for verdict in (judge(results) if results.plan.verdicts else [])
        if verdict.claim.source == "paper"
        and verdict.claim.compare
        and FIGURE_4 in verdict.claim.compare.panels
    ]
    table = _comparisons(verdicts)
    if table.empty:
        return
    tasks = list(dict.fromkeys(condition.task for condition in results.conditions))
    table = table.sort_values("task", key=lambda names: names.map(tasks.index), kind="stable")
    chapter.figure(
        _by_task(table, results.claims.margin),
        "effects",
        "How large is each lead that the paper's claims rest on? Bars are the intervals that "
        f"decide them. The grey band is the margin of ±{results.claims.margin:g}, within which "
        "two methods match.",
        _sources(results, verdicts),
    )


def write_all(chapter: Chapter, results: Results) -> None:
    if not results.plan.verdicts:
        return
    for source, verdicts in by_source(judge(results)).items():
        table = _comparisons(verdicts)
        if table.empty:
            continue
        name = f"comparisons-{source}"
        chapter.heading(WORKS.get(source, source))
        chapter.figure(
            _forest(table, results.claims.margin),
            name,
            "How large is each effect? The grey band is the margin, and intervals are cut off at "
            "the axes. Each claim is named on the right, as in claims.yaml.",
            _sources(results, verdicts),
        )
        chapter.table(table, name, "The same as numbers.", folded=True)
