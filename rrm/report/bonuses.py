"""This chapter seeks faults in the bonuses: over training, in an episode, and over the mazes."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from toolz import valfilter

from rrm.analysis.results import Condition, Results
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
UNVISITED = "It never went to the grey places."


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
        ax.imshow(walls, cmap="Greys", vmin=0, vmax=3)
        image = ax.imshow(values, cmap=colours, norm=scale)
        ax.set_title(method)
    plots.log_axis(figure.colorbar(image, ax=axes, shrink=0.6, label=name).ax, "y")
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
    pictures = task_pictures(results)
    for task, folders in _folders(results, conditions).items():
        places = _places(folders)
        if not places:
            continue
        if task in pictures:
            chapter.text(f"{titled(task)}, with one episode's start and goal:")
            chapter.pictures({task: pictures[task]})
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


def payments(chapter: Chapter, results: Results, conditions: list[Condition]) -> None:
    every = _folders(results, conditions)
    folders = valfilter(bool, {task: valfilter(_has_a_bonus, x) for task, x in every.items()})
    if not folders:
        return
    for task, here in folders.items():
        _bonus_map(chapter, task, here)
    agents = {condition.method: condition.agent for condition in conditions}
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
    visits(chapter, results, conditions)
    payments(chapter, results, conditions)
