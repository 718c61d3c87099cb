"""What a panel's `vary` shows: score against the option, and differences at each of its values."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rrm.analysis.curves import binned
from rrm.analysis.likeness import unlike
from rrm.analysis.results import Cell, Results
from rrm.analysis.statistics import Interval, difference
from rrm.planning.grouping import grouped
from rrm.report import plots
from rrm.report.document import Chapter, number
from rrm.report.exploration import MOST_COLUMNS, reference_scores, titled

WHOLE_POINT = "setting"  # the axis of a sweep whose options don't vary one by one
LOG_SPAN = 20  # values that span this factor get a logarithmic axis
Gap = tuple[Cell, Cell, Interval, str]  # with why it has no value, if it has none


def _areas(cell: Cell, metric: str) -> np.ndarray:
    areas = np.array([binned(run, metric).mean() for run in cell.runs])
    return areas[np.isfinite(areas)]


def _gaps(groups: list[list[Cell]], metric: str) -> Iterator[Gap]:
    for first, *others in groups:
        for cell in others:
            problem = unlike([cell], [first])
            found = difference(_areas(cell, metric), _areas(first, metric), 0.05)
            yield cell, first, Interval(math.nan) if problem else found, problem


def _at_each_setting(cells: list[Cell]) -> list[list[Cell]]:
    return list(grouped(cells, lambda cell: (cell.setting, cell.agent)).values())


def differences(chapter: Chapter, cells: list[Cell], metric: str, name: str) -> None:
    """Each method against its agent's first. A method that is alone meets its own first value."""
    groups = _at_each_setting(cells)
    if alone := all(len(group) == 1 for group in groups):
        groups = list(grouped(cells, lambda cell: (cell.place, cell.agent)).values())
    rows = [
        {"task": cell.place, "comparison": f"{cell.label} − {first.label}"}
        | {"effect": found.value, "low": found.low, "high": found.high, "note": problem}
        for cell, first, found, problem in _gaps(groups, metric)
        if not (alone and problem)
    ]
    if rows:
        data = pd.DataFrame(rows)
        interval = data["low"].map(number) + " to " + data["high"].map(number)
        shown = data[["task", "comparison", "effect"]].assign(
            interval=interval.where(data["low"].notna(), "–")
        )
        chapter.table(
            shown.join(data["note"]) if any(data["note"]) else shown,
            name,
            f"Differences in the mean {metric.replace('_', ' ')} over training, with Welch's 95% "
            "intervals. They are not corrected for their number.",
            data,
        )


def _options(cells: list[Cell]) -> list[str]:
    points = list({repr(cell.point): cell.point for cell in cells}.values())
    values = {key: {repr(x.get(key)) for x in points} for point in points for key in point}
    varied = [key for key, distinct in values.items() if len(distinct) > 1]
    whole_grid = math.prod(len(values[key]) for key in varied) == len(points)
    return varied if whole_grid else [WHOLE_POINT]


def _place_values(axes: Axes, cells: list[Cell], option: str) -> Callable[[Cell], float]:
    """Labels the x axis, and returns where a cell lies on it."""

    def value(cell: Cell) -> Any:
        return cell.varied if option == WHOLE_POINT else cell.point.get(option)

    values = {str(value(cell)): value(cell) for cell in cells}
    if all(type(x) in (int, float) for x in values.values()):
        places, labels = values, list(map(number, values.values()))
        if 0 < LOG_SPAN * min(values.values()) <= max(values.values()):
            axes.set_xscale("log")
    else:
        places, labels = {text: index for index, text in enumerate(values)}, list(values)
    axes.set_xticks(list(places.values()), labels, rotation=30 * (len("".join(labels)) > 30))
    axes.minorticks_off()
    axes.set_xlabel(option)
    return lambda cell: places[str(value(cell))]


def _series(axes: Axes, points: list[tuple[float, Interval]], **style: Any) -> None:
    rows = sorted((x, found.value, found.low, found.high) for x, found in points)
    x, mean, low, high = np.array(rows).T
    axes.errorbar(x, mean, (mean - low, high - mean), marker="o", ms=3.5, capsize=2.5, **style)


def _draw_scores(
    axes: Axes, results: Results, cells: list[Cell], option: str, metric: str, colours: dict
) -> None:
    place = _place_values(axes, cells, option)
    for method, series in grouped(cells, lambda cell: cell.method).items():
        points = [(place(cell), difference(_areas(cell, metric), 0.0, 0.05)) for cell in series]
        _series(axes, points, color=colours[method], label=method)
    references = {place(cell): reference_scores(results, cell, metric) for cell in reversed(cells)}
    for name, line in pd.DataFrame(references).T.sort_index().dropna(axis=1, how="all").items():
        axes.plot(line, marker="_", markersize=9, **plots.reference_style(str(name)))


def _draw_gaps(axes: Axes, cells: list[Cell], option: str, metric: str, colours: dict) -> None:
    place, gaps = _place_values(axes, cells, option), list(_gaps(_at_each_setting(cells), metric))
    for method, series in grouped(gaps, lambda gap: gap[0].method).items():
        points = [(place(cell), found) for cell, _, found, _ in series]
        _series(axes, points, color=colours[method], label=f"{method} − {series[0][1].method}")
    axes.axhline(0, color=plots.GREY, linewidth=0.8)


def _figure(results: Results, cells: list[Cell], option: str, metric: str) -> Figure:
    def facet(cell: Cell) -> str:
        others = "" if option == WHOLE_POINT else cell.varied_except(option)
        return ", ".join(filter(None, [titled(cell.place), others]))

    facets, colours = grouped(cells, facet), plots.colours(cell.method for cell in cells)
    columns = min(len(facets), MOST_COLUMNS)
    depth = 1 + any(len(group) > 1 for group in _at_each_setting(cells))
    figure, axes = plots.grid(depth * math.ceil(len(facets) / columns), columns, 2.6)
    for index, (title, here) in enumerate(facets.items()):
        row, column = divmod(index, columns)
        _draw_scores(axes[depth * row, column], results, here, option, metric, colours)
        axes[depth * row, column].set_title(title)
        if depth > 1:
            _draw_gaps(axes[depth * row + 1, column], here, option, metric, colours)
    for number_of_row, row_of_axes in enumerate(axes):
        scores = f"mean {metric.replace('_', ' ')}"
        row_of_axes[0].set_ylabel("difference" if number_of_row % depth else scores)
        for unused in (panel for panel in row_of_axes if not panel.has_data()):
            unused.set_axis_off()
        plots.legend_beside(row_of_axes)
    return figure


def write(
    chapter: Chapter, results: Results, cells: list[Cell], metric: str, stem: str, drawn: str = ""
) -> None:
    """A figure for each varied option, but for one that is already `drawn`."""
    cells = [cell for cell in cells if cell.runs]
    for option in (option for option in _options(cells) if option != drawn):
        chapter.figure(
            _figure(results, cells, option, metric),
            f"{stem}-by-{option}",
            f"How much does {option} matter? These are means over training, with 95% intervals. "
            "Any lower row has each method's difference from its agent's first, at the same value.",
            cells,
        )
