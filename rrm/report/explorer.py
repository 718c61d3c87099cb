"""The explorer draws any condition's learning curve in the browser, with Vega-Lite."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rrm.analysis.curves import across_seeds
from rrm.analysis.measures import metric_of
from rrm.analysis.results import Condition, Results
from rrm.analysis.statistics import estimate
from rrm.config.params import FIGURE_4
from rrm.report import plots
from rrm.report.document import Chapter
from rrm.report.selections import titled

ALL_RUNGS = "all"
SERIES = ["step", "mean", "low", "high"]


def _experiment(condition: Condition) -> str:
    panel = "Figure 4" if condition.panel == FIGURE_4 else condition.panel
    return f"{panel}: {titled(condition.task)}, {condition.agent.upper()}"


def _stored(values: Any) -> list[float | None]:
    return [float(f"{x:.4g}") if np.isfinite(x) else None for x in values]


def curves(results: Results) -> Iterator[dict[str, Any]]:
    """Yield a row for each condition, in which each of `SERIES` is a list."""
    for order, condition in enumerate(results.conditions):
        if not condition.runs:
            continue
        metric = metric_of(condition.config)
        seeds = across_seeds(condition.runs, metric)
        found = estimate(seeds)
        setting = filter(None, [f"rung {condition.rung}", condition.varied_except("rung")])
        yield {
            "experiment": _experiment(condition),
            "rung": condition.rung,
            "setting": ", ".join(setting),
            "method": condition.method,
            "order": order,
            "metric": metric.replace("_", " "),
            "seeds": len(condition.runs),
            "step": seeds.columns.tolist(),
            "mean": _stored(found.mean),
            "low": _stored(found.mean - found.half_width),
            "high": _stored(found.mean + found.half_width),
        }


def _menu(name: str, label: str, options: list[Any]) -> dict[str, Any]:
    menu = {"input": "select", "options": options, "name": f"{label} "}
    return {"name": name, "value": options[0], "bind": menu}


def _layers() -> list[dict[str, Any]]:
    select = {"type": "point", "fields": ["method"], "toggle": "true"}
    mean = {"field": "mean", "type": "quantitative", "title": None}
    tooltip = [{"field": name} for name in ("method", "metric", *SERIES, "seeds")]
    return [
        {  # The legend takes its clicks from the first layer.
            "params": [{"name": "picked", "select": select, "bind": "legend"}],
            "mark": {"type": "line", "strokeWidth": 2.2},
            "encoding": {
                "y": mean,
                "opacity": {"condition": {"test": "datum.shown", "value": 1}, "value": 0.08},
            },
        },
        {
            "transform": [{"filter": "datum.shown && bands"}],
            "mark": {"type": "area", "opacity": 0.12},
            "encoding": {"y": mean | {"field": "low"}, "y2": {"field": "high"}},
        },
        {
            "transform": [{"filter": "datum.shown"}],
            "mark": {"type": "circle", "size": 70, "opacity": 0},
            "encoding": {"y": mean, "tooltip": tooltip},
        },
    ]


def specification(rows: list[dict[str, Any]]) -> dict[str, Any]:
    table = pd.DataFrame(rows)
    colours = plots.colours(table["method"])
    scale = {"domain": list(colours), "range": list(colours.values())}
    methods = {key: x.unique().tolist() for key, x in table.groupby("experiment")["method"]}
    legend: dict[str, Any] = {"orient": "top", "title": None, "columns": 6, "symbolType": "stroke"}
    legend |= {"symbolStrokeWidth": 4, "values": {"expr": "methods[experiment]"}}
    return {
        "data": {"values": rows},
        "params": [
            _menu("experiment", "Task", table["experiment"].unique().tolist()),
            _menu("rung", "Rung", [ALL_RUNGS, *sorted(table["rung"].unique().tolist())]),
            {"name": "methods", "value": methods},
            {"name": "bands", "value": True, "bind": {"input": "checkbox", "name": "Intervals "}},
        ],
        "transform": [
            {"filter": "datum.experiment == experiment"},
            {"filter": f"rung == '{ALL_RUNGS}' || datum.rung == rung"},
            # All methods are shown until one of this task's is picked.
            {"calculate": "+(indexof(picked.method || [], datum.method) >= 0)", "as": "picked"},
            {"joinaggregate": [{"op": "max", "field": "picked", "as": "any_picked"}]},
            {"calculate": "datum.picked == datum.any_picked", "as": "shown"},
            {"flatten": SERIES},
            {"calculate": "datum.setting + ': ' + datum.metric", "as": "title"},
        ],
        "facet": {"field": "title", "title": None, "sort": {"field": "order", "op": "min"}},
        "columns": 3,
        "autosize": {"resize": True},
        "spec": {
            "width": 290,
            "height": 250,
            "encoding": {
                "x": {"field": "step", "type": "quantitative", "axis": {"format": "~s"}},
                "color": {"field": "method", "legend": legend, "scale": scale},
            },
            "layer": _layers(),
        },
        "config": {
            "legend": {"labelFontSize": 14},
            "header": {"labelFontSize": 13},
            "axis": {"labelFontSize": 12, "tickCount": 5},
        },
    }


def write(chapter: Chapter, results: Results) -> None:
    rows = list(curves(results))
    if rows:
        chapter.text(
            "Pick a task and a rung. Click names in the legend to pick methods, and click them "
            "again to let them go. Lines are means over seeds, and bands their 95% intervals."
        )
        chapter.chart(specification(rows))
