"""The poster's experiments: one block for each panel of the stacking group."""

import math
from collections.abc import Callable
from functools import partial
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rrm.analysis.curves import across_seeds, final_score
from rrm.analysis.measures import distinct_stacks, greedy, greedy_shares
from rrm.analysis.optima import main_metric, optimum, regret
from rrm.analysis.results import Cell, Results
from rrm.planning.grouping import grouped
from rrm.records.run import Run
from rrm.report import plots, scores, stack_facts, sweeps
from rrm.report.document import Chapter

LENGTH = "env.length"
MOST_COLUMNS = 4
PLOTTED = ("final score", "regret", "cue missing", "distinct stacks")


def _where(cell: Cell, leave_out: str = "") -> str:
    """`tmaze, length 6, reader mlp`."""
    return ", ".join(filter(None, [cell.place, cell.varied_except(leave_out)]))


def _facets(cells: list[Cell], draw: Callable[[Axes, list[Cell]], str]) -> Figure:
    """A plot for each task and varied value. `draw` returns the label of its y axis."""
    groups = grouped(cells, _where)
    values = len({cell.point.get(LENGTH, cell.varied) for cell in cells})
    columns = values if 1 < values <= MOST_COLUMNS + 1 else min(len(groups), MOST_COLUMNS)
    figure, axes = plots.grid(math.ceil(len(groups) / columns), columns, legend_inches=1.7)
    for place, (panel, (title, here)) in enumerate(zip(axes.flat, groups.items(), strict=False)):
        label = draw(panel, here)
        panel.set(title=title, ylabel="" if place % columns else label)
    for unused in axes.flat[len(groups) :]:
        unused.set_visible(False)
    plots.legend_beside(axes[0])
    return figure


def _draw_training(colours: dict[str, str], axes: Axes, cells: list[Cell]) -> str:
    env = cells[0].config.env
    metric = main_metric(env)
    for cell in cells:
        plots.plot_seeds(axes, across_seeds(cell.runs, metric), cell.method, colours[cell.method])
    plots.reference_line(axes, optimum(env, metric), "optimal")
    plots.count_axis(axes)
    return metric.replace("_", " ")


def _draw_longer(colours: dict[str, str], axes: Axes, cells: list[Cell]) -> str:
    for cell, marker in zip(cells, cycle(plots.MARKERS)):
        seeds = pd.DataFrame(map(greedy_shares, cell.runs))
        plots.plot_seeds(axes, seeds, cell.method, colours[cell.method], marker)
    trained = cells[0].config.env["length"]
    axes.axvline(
        trained, color=plots.GREY, linewidth=0.9, linestyle=":", label="longest trained on"
    )
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="maze length", ylim=(-0.3, 1.1))
    return "greedy score / optimum"


def _measures(cells: list[Cell]) -> dict[str, Callable[[Run], float]]:
    measures: dict[str, Callable[[Run], float]] = {
        "final score": lambda run: final_score(run, main_metric(run.config.env)),
        "greedy score": greedy,
    }
    if all(cell.config.env["name"] == "tmaze" for cell in cells):
        measures |= {"regret": regret, "cue missing": partial(final_score, metric="cue_missing")}
    measures["distinct stacks"] = distinct_stacks
    if all(cell.agent == "q" for cell in cells):
        measures["table overflow"] = partial(final_score, metric="overflow")
    return measures


def _against_length(colours: dict[str, str], cells: list[Cell]) -> Figure:
    measures = {name: m for name, m in _measures(cells).items() if name in PLOTTED}
    groups = grouped(cells, partial(_where, leave_out=LENGTH))
    figure, axes = plots.grid(len(groups), len(measures), legend_inches=1.7)
    for row, (title, here) in zip(axes, groups.items(), strict=True):
        for panel, (name, measure) in zip(row, measures.items(), strict=True):
            methods = grouped(here, lambda cell: cell.method).items()
            for (method, series), marker in zip(methods, cycle(plots.MARKERS)):
                seeds = {
                    c.point[LENGTH]: pd.Series(map(measure, c.runs), dtype=float) for c in series
                }
                plots.plot_seeds(panel, pd.DataFrame(seeds), method, colours[method], marker)
            panel.set(title=title, xlabel="maze length", ylabel=name)
            panel.set_xticks(sorted({cell.point[LENGTH] for cell in here}))
            if name == "distinct stacks":
                plots.log_axis(panel, "y")
    plots.legend_beside(axes[0])
    return figure


def _describe(cells: list[Cell]) -> str:
    env = cells[0].config.env
    if env["name"] == "pocket-cube":
        turns = dict.fromkeys(str(cell.config.env["scramble"]) for cell in cells)
        return f"a cube that is scrambled by {' or '.join(turns)} turns"
    if env["name"] != "tmaze":
        return ", ".join(dict.fromkeys(cell.task for cell in cells))
    words = [
        "the continual" if env["continual"] else "the episodic",
        "active T-maze of" if env["active"] else "passive T-maze of",
        "random length" if env["random_length"] else "fixed length",
    ]
    return " ".join(words)


def _panel(chapter: Chapter, results: Results, name: str, cells: list[Cell]) -> None:
    stem, colours = f"stacking-{name}", plots.colours(cell.method for cell in cells)
    learner = "Q-learning" if cells[0].agent == "q" else cells[0].agent.upper()
    if width := cells[0].config.agent.get("width"):
        learner += f" of width {width}"
    chapter.heading(f"{name}: {learner} on {_describe(cells)}")
    chapter.figure(
        _facets(cells, partial(_draw_training, colours)),
        stem,
        f"Which learns fastest? Exploratory actions are included. {plots.BANDS}",
        cells,
    )
    if len({cell.point.get(LENGTH) for cell in cells}) > 1:
        chapter.figure(
            _against_length(colours, cells),
            f"{stem}-by-length",
            f"Which holds up in a longer maze? {plots.BANDS}",
            cells,
        )
    sweeps.write(chapter, results, cells, main_metric(cells[0].config.env), stem, drawn=LENGTH)
    if any(len(greedy_shares(run)) > 1 for cell in cells for run in cell.runs):
        chapter.figure(
            _facets(cells, partial(_draw_longer, colours)),
            f"{stem}-longer",
            "Does a greedy policy work on longer mazes than it trained on, with the same stack?",
            cells,
        )
    table = pd.DataFrame(
        {
            "setting": _where(cell),
            "slots": (cell.config.stack or {}).get("size", 1),
            "measure": label,
        }
        | scores.score(cell, measure)
        for cell in cells
        for label, measure in _measures(cells).items()
    )
    shown = scores.widen(table, ["setting", "method", "slots"], "measure")
    chapter.table(shown, stem, scores.LEGEND, table.drop(columns="text"))


def write(chapter: Chapter, results: Results) -> None:
    cells = results.of_group("stacking")
    if cells:
        chapter.text(
            "A frame stack forgets its oldest observation. An adaptive stack lets the agent choose "
            "what to forget. The score is the return, or the reward per step where no episode "
            "ends. Regret is the reward missed over all of training, against the exact optimum. "
            "“Cue missing” is the share of late decisions made without the current cue in the "
            "stack. A policy can be optimal and miss it half the time, by keeping only one cue."
        )
    for name, here in grouped(cells, lambda cell: cell.panel).items():
        if any(cell.runs for cell in here):
            _panel(chapter, results, name, here)
    stack_facts.write(chapter, results)
