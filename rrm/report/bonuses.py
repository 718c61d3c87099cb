"""Looks for faults in the bonuses: over training, within an episode, and over the mazes."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.results import Results
from rrm.planning.computations import BONUS_MAP
from rrm.report import plots
from rrm.report.document import Chapter
from rrm.report.exploration import curves_figure, last_rungs, titled

Folders = dict[str, dict[str, Path]]  # by task, then by method
LEAST_VISITS = 8


def _within_episodes(folders: Folders, agents: dict[str, str]) -> Figure:
    rows = list(dict.fromkeys(agents[method] for here in folders.values() for method in here))
    colours = plots.colours(agents)
    figure, axes = plots.grid(len(rows), len(folders))
    for column, (task, here) in zip(axes.T, folders.items(), strict=True):
        for method, folder in here.items():
            steps = pd.read_csv(folder / "steps.csv").query(f"visits >= {LEAST_VISITS}")
            panel = column[rows.index(agents[method])]
            relative = steps["bonus"] / steps["bonus"].mean()
            panel.plot(steps["step"], relative, color=colours[method], label=method, lw=1)
            title = f"{titled(task)}, {agents[method].upper()}"
            panel.set(title=title, xlabel="step of the episode")
    for panel in axes.flat:
        if panel.lines:
            plots.log_axis(panel, "x")
            plots.log_axis(panel, "y")
        else:
            plots.mark_empty(panel)
    for row in axes:
        row[0].set_ylabel("bonus / its mean")
        plots.legend_beside(row)
    return figure


def _maps(places: dict[str, pd.DataFrame]) -> Figure:
    """Five methods to a row, with visits under the bonus."""
    columns = min(len(places), 5)
    figure, axes = plots.grid(2 * -(-len(places) // columns), columns, legend_inches=0)
    figure.set_figheight(0.85 * figure.get_figheight())
    for panel in axes.flat:
        panel.set_axis_off()
    for index, (method, table) in enumerate(places.items()):
        row, column = divmod(index, columns)
        walls = table.assign(free=1.0).pivot_table("free", "y", "x")
        for offset, (name, colours) in enumerate((("bonus", "magma"), ("visits", "viridis"))):
            panel = axes[2 * row + offset, column]
            values = table.pivot_table(name, "y", "x").reindex_like(walls)
            panel.imshow(walls, cmap="Greys", vmin=0, vmax=5)
            norm = "log" if table[name].max() > 0 else "linear"
            bar = figure.colorbar(panel.imshow(values, cmap=colours, norm=norm), shrink=0.8)
            plots.log_axis(bar.ax, "y")
            panel.set_title(f"{method}: {name}")
    return figure


def _trained(chapter: Chapter, results: Results) -> None:
    folders: Folders = {}
    for about, folder in results.all_computed(BONUS_MAP):
        place = about["task"] + f", rung {about.get('rung')}" * ("rung" in about)
        folders.setdefault(place, {})[about["method"]] = folder
    if not folders:
        return
    agents = {cell.method: cell.agent for cell in results.of_group("exploration")}
    chapter.heading("After training, on each method's first seed")
    chapter.figure(
        _within_episodes(folders, agents),
        "bonus-by-step",
        "The raw bonus along the trained agent's episodes. One that only grows with the length "
        "of the history measures time, not novelty.",
        [folder for here in folders.values() for folder in here.values()],
    )
    for task, here in folders.items():
        files = {method: folder / "places.csv" for method, folder in here.items()}
        if places := {m: pd.read_csv(file) for m, file in files.items() if file.exists()}:
            chapter.figure(
                _maps(places),
                f"bonus-map-{task}",
                f"{titled(task)}: the mean raw bonus at each place, and the trained "
                "agent's visits. It never went to the grey places.",
                [here[method] for method in places],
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
    cells = last_rungs([cell for cell in results.of_group("exploration") if cell.runs])
    if shown := [cell for cell in cells if cell.config.bonus["name"] != "none"]:
        chapter.figure(
            curves_figure(results, shown, "bonus", "raw bonus", log=True),
            "bonus",
            "The bonus over training, before it is centred and normalised. Means are geometric.",
            shown,
        )
    if shown := [cell for cell in cells if "learning_rate" in cell.config.bonus]:
        chapter.figure(
            curves_figure(results, shown, "bonus_loss", "loss", log=True),
            "bonus-loss",
            "The predictor's error. CFN's can't fall far below 1, which is its coins' variance. "
            "Means are geometric.",
            shown,
        )
    _trained(chapter, results)
