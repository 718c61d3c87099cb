"""Figure 4's methods over each task's rungs: score, seeds that solve it, and the first reward."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.measures import normalised, steps_to_first_reward
from rrm.analysis.results import Cell, Results
from rrm.analysis.statistics import estimate
from rrm.planning.grouping import grouped
from rrm.report import plots, scores
from rrm.report.document import Chapter
from rrm.report.exploration import by_method, last_rungs, titled


def against_rung(results: Results, cells: list[Cell]) -> Figure:
    agents = list(dict.fromkeys(cell.agent for cell in cells))
    tasks = list(dict.fromkeys(cell.task for cell in cells))
    colours = plots.colours(cell.method for cell in cells)
    figure, axes = plots.grid(len(agents), len(tasks), sharey=True)
    for (task, method), ladder in grouped(cells, lambda c: (c.task, c.method)).items():
        panel = axes[agents.index(ladder[0].agent), tasks.index(task)]
        seeds = pd.DataFrame({c.rung: pd.Series(normalised(results, [c], "area")) for c in ladder})
        plots.plot_seeds(panel, seeds.sort_index(axis=1), method, colours[method], "o")
        panel.set(title=f"{titled(task)}, {ladder[0].agent.upper()}", xlabel="rung")
        panel.set_xticks(seeds.columns)
    for row in axes:
        row[0].set_ylabel("normalised area")
        plots.legend_beside(row)
    return figure


def _seeds(results: Results, cells: list[Cell]) -> Figure:
    figure, places = by_method(cells)
    for cell in cells:
        panel, row, colour = places[cell.task, cell.method]
        finals = normalised(results, [cell], "final")
        spread = np.linspace(-0.3, 0.3, len(finals) + 2)[1:-1]
        panel.plot(finals, row + spread, "o", color=colour, markersize=2.5, alpha=0.7)
        panel.set(title=f"{titled(cell.place)}, {cell.agent.upper()}", xlabel="final score")
    return figure


def _score(results: Results, ladder: list[Cell]) -> dict[str, object]:
    found = estimate([*normalised(results, ladder, "area"), np.nan])
    mean, half_width = float(found.mean), float(found.half_width)
    text = f"{mean:z.2f}".replace("-", "−") if found.count else "–"
    text += f" ± {half_width:.2f}" * bool(found.count > 1)
    about = {"task": ladder[0].task, "method": ladder[0].method, "rungs": len(ladder)}
    return about | {"mean": mean, "ci95": half_width, "seeds": int(found.count), "text": text}


def score_table(chapter: Chapter, results: Results, cells: list[Cell], name: str) -> None:
    ladders = grouped(cells, lambda cell: (cell.task, cell.method)).values()
    table = pd.DataFrame(_score(results, ladder) for ladder in ladders)
    chapter.table(
        scores.widen(table, ["method"], "task"),
        name,
        "The mean normalised area over a task's rungs, ± half the 95% interval over seeds.",
        table.drop(columns="text"),
    )


def _solved(results: Results, cell: Cell) -> dict[str, object]:
    finals = normalised(results, [cell], "final")
    solved = int(np.sum(finals >= results.claims.solved))
    text = f"{solved} of {len(finals)}" if len(finals) else "–"
    return {"solved": solved, "seeds": len(finals), "text": text}


def _first_reward(cell: Cell) -> dict[str, object]:
    """All of a cell's runs are censored at the same step, so the median needs no estimator."""
    steps = steps_to_first_reward(cell.runs)
    median, censored = float(np.median(steps)), int(np.isinf(steps).sum())
    text = f"> {cell.config.steps:,}" if np.isinf(median) else f"{median:,.0f}"
    text += f" ({censored} never)" * bool(censored)
    return {"median": median, "censored": censored, "seeds": len(steps), "text": text}


def _by_rung(
    chapter: Chapter, cells: list[Cell], rows: list[dict[str, object]], name: str, caption: str
) -> None:
    labels = pd.DataFrame({"task": c.task, "rung": c.rung, "method": c.method} for c in cells)
    table = labels.join(pd.DataFrame(rows))
    shown = scores.widen(table.assign(task=[cell.place for cell in cells]), ["method"], "task")
    chapter.table(shown, name, caption, table.drop(columns="text"))


def write(chapter: Chapter, results: Results) -> None:
    if not (cells := [cell for cell in results.of_group("exploration") if cell.runs]):
        return
    chapter.text(
        "A run's area is its mean discounted return over training. On each rung it is normalised "
        "to 0 at a random policy's return, and to 1 at the optimum or, in a maze, at the shortest "
        "path's return. claims.yaml has the bounds of other tasks."
    )
    ladders = grouped(cells, lambda cell: (cell.task, cell.method)).values()
    if climbed := [cell for ladder in ladders if len(ladder) > 1 for cell in ladder]:
        caption = f"How does each method hold up as a task gets harder? {plots.BANDS}"
        chapter.figure(against_rung(results, climbed), "score-by-rung", caption, climbed)
    chapter.figure(
        _seeds(results, hardest := last_rungs(cells)),
        "seeds",
        "Do a method's seeds agree? Each dot is one seed's final score, on the hardest rung.",
        hardest,
    )
    score_table(chapter, results, cells, "scores")
    caption = f"Seeds whose final normalised score is {results.claims.solved:g} or more."
    _by_rung(chapter, cells, [_solved(results, cell) for cell in cells], "solved", caption)
    if timed := [cell for cell in cells if len(steps_to_first_reward(cell.runs))]:
        caption = "The median of the steps before the first positive reward. A run that never "
        caption += "found one counts as later than any that did."
        _by_rung(chapter, timed, list(map(_first_reward, timed)), "first-reward", caption)
