"""A panel's `vary` is shown as scores against the option, and differences at each value."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis.comparability import unlike
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import raw_areas
from rrm.analysis.statistics import Interval, difference
from rrm.report import plots
from rrm.report.curves import MOST_COLUMNS, reference_scores
from rrm.report.document import Chapter, number
from rrm.report.selections import titled

WHOLE_POINT = "setting"  # the x axis where the options don't vary one by one
LOG_SPAN = 20  # values that span this factor get a logarithmic axis


@dataclass(frozen=True)
class Gap:
    """A gap is a condition's mean over training, less that of the first in its group."""

    condition: Condition
    first: Condition
    interval: Interval
    problem: str  # why it has no value, if it has none


def _gaps(results: Results, groups: list[list[Condition]], metric: str) -> Iterator[Gap]:
    for first, *others in groups:
        for condition in others:
            problem = unlike([condition], [first])
            if problem:
                interval = Interval(math.nan)
            else:
                areas = raw_areas(results, condition, metric)
                interval = difference(areas, raw_areas(results, first, metric), 0.05)
            yield Gap(condition, first, interval, problem)


def differences(
    chapter: Chapter,
    results: Results,
    conditions: list[Condition],
    metric: str,
    name: str,
    folded: bool,
) -> None:
    """Set each method against its agent's first. One that is alone meets its own first value."""
    by_setting = groupby(lambda condition: (condition.setting, condition.agent), conditions)
    groups = list(by_setting.values())
    alone = all(len(group) == 1 for group in groups)
    if alone:
        by_place = groupby(lambda condition: (condition.place, condition.agent), conditions)
        groups = list(by_place.values())
    data = pd.DataFrame(
        {
            "task": gap.condition.place,
            "comparison": f"{gap.condition.label} − {gap.first.label}",
            "effect": gap.interval.value,
            "low": gap.interval.low,
            "high": gap.interval.high,
            "note": gap.problem,
        }
        for gap in _gaps(results, groups, metric)
        if not (alone and gap.problem)
    )
    if data.empty:
        return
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
        folded,
    )


def _options(conditions: list[Condition]) -> list[str]:
    points = list({repr(condition.point): condition.point for condition in conditions}.values())
    values = {key: {repr(x.get(key)) for x in points} for point in points for key in point}
    varied = [key for key, distinct in values.items() if len(distinct) > 1]
    whole_grid = math.prod(len(values[key]) for key in varied) == len(points)
    return varied if whole_grid else [WHOLE_POINT]


def _place_values(
    ax: Axes, conditions: list[Condition], option: str
) -> Callable[[Condition], float]:
    """Label the x axis, and return a function that says where a condition lies on it."""

    def value(condition: Condition) -> Any:
        return condition.varied if option == WHOLE_POINT else condition.point.get(option)

    values = {str(value(condition)): value(condition) for condition in conditions}
    if all(type(x) in (int, float) for x in values.values()):
        places = values
        labels = list(map(number, values.values()))
        if 0 < LOG_SPAN * min(values.values()) <= max(values.values()):
            ax.set_xscale("log")
    else:
        places = {text: index for index, text in enumerate(values)}
        labels = list(values)
    crowded = len("".join(labels)) > 30
    ax.set_xticks(list(places.values()), labels, rotation=30 if crowded else 0)
    ax.minorticks_off()
    ax.set_xlabel(option)
    return lambda condition: places[str(value(condition))]


def _draw_scores(
    results: Results,
    option: str,
    metric: str,
    colours: dict[str, str],
    ax: Axes,
    conditions: list[Condition],
) -> None:
    ax.set_ylabel(f"mean {metric.replace('_', ' ')}")
    place = _place_values(ax, conditions, option)
    for method, series in groupby(lambda condition: condition.method, conditions).items():
        ordered = sorted(series, key=place)
        found = (difference(raw_areas(results, x, metric), 0.0, 0.05) for x in ordered)
        mean, low, high = np.array([(x.value, x.low, x.high) for x in found]).T
        style: dict[str, Any] = {"color": colours[method], "marker": "o", "ms": 3.5, "capsize": 2.5}
        ax.errorbar([*map(place, ordered)], mean, (mean - low, high - mean), label=method, **style)
    references = {
        place(condition): reference_scores(results, condition, metric)
        for condition in reversed(conditions)
    }
    for name, line in pd.DataFrame(references).T.sort_index().dropna(axis=1, how="all").items():
        ax.plot(line, marker="_", markersize=9, **plots.reference_style(str(name)))


def _figure(results: Results, conditions: list[Condition], option: str, metric: str) -> Figure:
    def facet(condition: Condition) -> str:
        others = "" if option == WHOLE_POINT else condition.varied_except(option)
        return ", ".join(filter(None, [titled(condition.place), others]))

    groups = groupby(facet, conditions)
    colours = plots.colours(condition.method for condition in conditions)
    draw = partial(_draw_scores, results, option, metric, colours)
    return plots.facets(groups, min(len(groups), MOST_COLUMNS), draw)


def write(
    chapter: Chapter, results: Results, conditions: list[Condition], metric: str, stem: str
) -> None:
    """Add a figure for each varied option."""
    conditions = [condition for condition in conditions if condition.runs]
    for option in _options(conditions):
        chapter.figure(
            _figure(results, conditions, option, metric),
            f"{stem}-by-{option}",
            f"How much does {option} matter? These are means over training, with 95% intervals.",
            conditions,
        )
