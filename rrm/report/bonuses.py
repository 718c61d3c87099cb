"""This chapter seeks faults in the bonuses: over training, in an episode, and over the mazes."""

import math
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from toolz import keyfilter, valfilter

from rrm.analysis.results import Condition, Results
from rrm.records.plan import BONUS_MAP
from rrm.report import plots
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter
from rrm.report.selections import last_rungs, of_figure_4, titled

Folders = dict[str, dict[str, Path]]  # by task, then by method
LEAST_VISITS = 8
GROUPS_PER_DOUBLING = 2
RELATIVE = "bonus / its mean"
WIDEST_RATIO = 4
MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "start": ("starts", {"marker": "s", "mfc": "white", "mec": "black", "ms": 3}),
    "a goal that any method reached": ("goals", {"marker": "o", "color": "red", "ms": 1.6}),
}
UNVISITED = "It never went to the grey places."


def _within_episodes(folders: Folders, agents: dict[str, str]) -> Figure:
    rows = list(dict.fromkeys(agents[method] for here in folders.values() for method in here))
    colours = plots.colours(agents)
    figure, axes = plots.grid(len(rows), len(folders), 0.4)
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
    plots.one_legend(figure)
    return figure


def relative_bonus(places: pd.DataFrame) -> pd.Series:
    """Keep the ratio within the colour scale, so that an unpaid place doesn't seem unvisited."""
    typical = places["bonus"].abs().mean() or 1.0
    return (places["bonus"] / typical).clip(1 / WIDEST_RATIO, WIDEST_RATIO)


def _marks(places: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return the places where any of these agents began, and where any reached a goal."""
    table = pd.concat(places.values())
    known = {label: column for label, (column, _) in MARKS.items() if column in table}
    return {label: table[table[column] > 0] for label, column in known.items()}


def _maps(places: dict[str, pd.DataFrame], name: str, colours: str, scale: LogNorm) -> Figure:
    """Draw up to five methods to a row, on one colour scale."""
    columns = math.ceil(len(places) / math.ceil(len(places) / 5))
    figure, axes = plots.wrapped(len(places), columns, legend_inches=0)
    figure.set_figheight(0.85 * figure.get_figheight())
    marks = _marks(places)
    for ax, (method, table) in zip(axes, places.items(), strict=True):
        ax.set_axis_off()
        # An image is drawn by position, so it needs the rows and columns that are all wall too.
        whole = {"index": range(table["y"].max() + 1), "columns": range(table["x"].max() + 1)}
        walls = table.assign(free=1.0).pivot_table("free", "y", "x").reindex(**whole)
        values = table.pivot_table(name, "y", "x").reindex_like(walls)
        ax.imshow(walls, cmap="Greys", vmin=0, vmax=3)
        image = ax.imshow(values, cmap=colours, norm=scale)
        for label, marked in marks.items():
            ax.plot(marked["x"], marked["y"], ls="", label=label, mew=0.5, **MARKS[label][1])
        ax.set_title(method)
    if marks:
        figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    plots.log_axis(figure.colorbar(image, ax=figure.axes, shrink=0.6, label=name).ax, "y")
    return figure


def _folders(results: Results, conditions: list[Condition]) -> Folders:
    stored = {
        (about["task"], about.get("rung", 0), about["method"]): folder
        for about, folder in results.all_computed(BONUS_MAP)
    }
    found: Folders = {}
    for condition in conditions:
        folder = stored.get((condition.task, condition.rung, condition.method))
        if folder:
            found.setdefault(condition.place, {})[condition.method] = folder
    return found


def _places(folders: dict[str, Path]) -> dict[str, pd.DataFrame]:
    """Only a maze has them."""
    files = {method: folder / "places.csv" for method, folder in folders.items()}
    return {method: pd.read_csv(file) for method, file in files.items() if file.exists()}


def visits(chapter: Chapter, results: Results, conditions: list[Condition]) -> None:
    for task, folders in _folders(results, conditions).items():
        places = _places(folders)
        if not places:
            continue
        most_visits = max(table["visits"].max() for table in places.values())
        chapter.figure(
            _maps(places, "visits", "viridis", LogNorm(1, most_visits)),
            f"visits-{task}",
            f"{titled(task)}: where does each method's first seed go, once trained? {UNVISITED}",
            [folders[method] for method in places],
        )


def _has_a_bonus(folder: Path) -> bool:
    return bool(pd.read_csv(folder / "steps.csv")["bonus"].notna().any())


def _bonus_map(chapter: Chapter, task: str, folders: dict[str, Path]) -> None:
    places = _places(folders)
    paid = {method: x.assign(**{RELATIVE: relative_bonus(x)}) for method, x in places.items()}
    if paid:
        chapter.figure(
            _maps(paid, RELATIVE, "RdYlBu_r", LogNorm(1 / WIDEST_RATIO, WIDEST_RATIO)),
            f"bonus-map-{task}",
            f"{titled(task)}: where is the raw bonus high, for each method's first seed once "
            f"trained? Ratios are capped at a factor of {WIDEST_RATIO}. {UNVISITED}",
            [folders[method] for method in paid],
        )


def payments(
    chapter: Chapter, results: Results, conditions: list[Condition], drawn: Container[str]
) -> None:
    """The table has every method with a bonus, and the figures those that are in `drawn`."""
    every = _folders(results, conditions)
    folders = valfilter(bool, {task: valfilter(_has_a_bonus, x) for task, x in every.items()})
    if not folders:
        return
    shown = valfilter(bool, {task: keyfilter(drawn.__contains__, x) for task, x in folders.items()})
    for task, here in shown.items():
        _bonus_map(chapter, task, here)
    if shown:
        chapter.figure(
            _within_episodes(shown, {x.method: x.agent for x in conditions}),
            "bonus-by-step",
            "Does a bonus only grow along the trained agent's episodes? Then it measures time, "
            "not novelty. Later steps are averaged in wider groups.",
            [folder for here in shown.values() for folder in here.values()],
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
    papers = of_figure_4(conditions)
    shown = [condition for condition in papers if condition.config.bonus["name"] != "none"]
    if shown:
        chapter.figure(
            curves_figure(results, shown, "bonus", "raw bonus", log=True),
            "bonus",
            "Does each bonus fade as training goes on? These are geometric means, before it is "
            "centred and normalised.",
            shown,
        )
    visits(chapter, results, conditions)
    payments(chapter, results, conditions, drawn={condition.method for condition in papers})
