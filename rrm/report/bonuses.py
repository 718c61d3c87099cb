"""This chapter seeks faults in the bonuses: over training, in an episode, and over the mazes."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from rrm.analysis.results import Results
from rrm.records.plan import BONUS_MAP
from rrm.report import plots
from rrm.report.about import task_pictures
from rrm.report.document import Chapter
from rrm.report.exploration import curves_figure, last_rungs, titled

Folders = dict[str, dict[str, Path]]  # by task, then by method
LEAST_VISITS = 8
GROUPS_PER_DOUBLING = 2
RELATIVE = "bonus / its mean"
WIDEST_RATIO = 4


def _within_episodes(folders: Folders, agents: dict[str, str]) -> Figure:
    rows = list(dict.fromkeys(agents[method] for here in folders.values() for method in here))
    colours = plots.colours(agents)
    figure, axes = plots.grid(len(rows), len(folders))
    for column, (task, here) in zip(axes.T, folders.items(), strict=True):
        for method, folder in here.items():
            steps = pd.read_csv(folder / "steps.csv").query(f"visits >= {LEAST_VISITS}")
            steps = steps.groupby(np.floor(GROUPS_PER_DOUBLING * np.log2(steps["step"]))).mean()
            ax = column[rows.index(agents[method])]
            relative = steps["bonus"] / steps["bonus"].mean()
            ax.plot(steps["step"], relative, color=colours[method], label=method, lw=1)
            title = f"{titled(task)}, {agents[method].upper()}"
            ax.set(title=title, xlabel="step of the episode")
    for ax in axes.flat:
        if ax.lines:
            plots.log_axis(ax, "x")
            plots.log_axis(ax, "y")
        else:
            plots.mark_empty(ax)
    for row in axes:
        row[0].set_ylabel(RELATIVE)
        plots.legend_beside(row)
    return figure


def relative_bonus(places: pd.DataFrame) -> pd.Series:
    """Keep the ratio within the colour scale, so that an unpaid place doesn't seem unvisited."""
    typical = places["bonus"].abs().mean() or 1.0
    return (places["bonus"] / typical).clip(1 / WIDEST_RATIO, WIDEST_RATIO)


def _maps(places: dict[str, pd.DataFrame], name: str, colours: str, scale: LogNorm) -> Figure:
    """Draw five methods to a row, on one colour scale."""
    columns = min(len(places), 5)
    figure, axes = plots.grid(-(-len(places) // columns), columns, legend_inches=0)
    figure.set_figheight(0.85 * figure.get_figheight())
    for ax in axes.flat:
        ax.set_axis_off()
    for ax, (method, table) in zip(axes.flat, places.items(), strict=False):
        walls = table.assign(free=1.0).pivot_table("free", "y", "x")
        values = table.pivot_table(name, "y", "x").reindex_like(walls)
        ax.imshow(walls, cmap="Greys", vmin=0, vmax=5)
        image = ax.imshow(values, cmap=colours, norm=scale)
        ax.set_title(method)
    plots.log_axis(figure.colorbar(image, ax=axes, shrink=0.6, label=name).ax, "y")
    return figure


def _maze(chapter: Chapter, task: str, folders: dict[str, Path], picture: Path | None) -> None:
    files = {method: folder / "places.csv" for method, folder in folders.items()}
    places = {method: pd.read_csv(file) for method, file in files.items() if file.exists()}
    if not places:
        return
    if picture:
        chapter.text(f"{titled(task)}, with one episode's start and goal:")
        chapter.pictures({task: picture})
    unvisited = "It never went to the grey places."
    most_visits = max(table["visits"].max() for table in places.values())
    chapter.figure(
        _maps(places, "visits", "viridis", LogNorm(1, most_visits)),
        f"visits-{task}",
        f"{titled(task)}: where does each trained agent go? {unvisited}",
        [folders[method] for method in places],
    )
    paid = {
        method: table.assign(**{RELATIVE: relative_bonus(table)})
        for method, table in places.items()
        if table["bonus"].notna().any()
    }
    if paid:
        chapter.figure(
            _maps(paid, RELATIVE, "magma", LogNorm(1 / WIDEST_RATIO, WIDEST_RATIO)),
            f"bonus-map-{task}",
            f"{titled(task)}: where is its raw bonus high? Ratios are capped at a factor of "
            f"{WIDEST_RATIO}. {unvisited}",
            [folders[method] for method in paid],
        )


def _has_a_bonus(folder: Path) -> bool:
    return bool(pd.read_csv(folder / "steps.csv")["bonus"].notna().any())


def _trained(chapter: Chapter, results: Results) -> None:
    every: Folders = {}
    folders: Folders = {}  # of the methods that have a bonus
    for about, folder in results.all_computed(BONUS_MAP):
        place = about["task"]
        if "rung" in about:
            place += f", rung {about['rung']}"
        every.setdefault(place, {})[about["method"]] = folder
        if _has_a_bonus(folder):
            folders.setdefault(place, {})[about["method"]] = folder
    if every:
        chapter.heading("After training, on each method's first seed")
        pictures = task_pictures(results)
        for task, here in every.items():
            _maze(chapter, task, here, pictures.get(task))
    if not folders:
        return
    agents = {condition.method: condition.agent for condition in results.of_group("exploration")}
    chapter.figure(
        _within_episodes(folders, agents),
        "bonus-by-step",
        "Does a bonus only grow along the trained agent's episodes? Then it measures time, not "
        "novelty. Later steps are averaged in wider groups.",
        [folder for here in folders.values() for folder in here.values()],
    )
    table = pd.DataFrame(
        {"method": method, "task": task} | pd.read_csv(folder / "summary.csv").iloc[0].to_dict()
        for task, here in folders.items()
        for method, folder in here.items()
    )
    chapter.table(
        table.pivot_table("rank_correlation", "method", "task", sort=False).round(2).reset_index(),
        "bonus-against-visits",
        "Over hidden states, the rank correlation of the bonus with the trained agent's visits. "
        "A bonus that finds rare states is near −1, and the oracle shows how near one can be.",
        table,
    )


def write(chapter: Chapter, results: Results) -> None:
    conditions = last_rungs(
        [condition for condition in results.of_group("exploration") if condition.runs]
    )
    shown = [condition for condition in conditions if condition.config.bonus["name"] != "none"]
    if shown:
        chapter.figure(
            curves_figure(results, shown, "bonus", "raw bonus", log=True),
            "bonus",
            "Does each bonus fade as training goes on? These are geometric means, before it is "
            "centred and normalised.",
            shown,
        )
    _trained(chapter, results)
