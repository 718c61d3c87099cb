"""The paper's Figure 4, and its tables."""

import itertools
import math
import textwrap
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis.controls import controls, is_oracle
from rrm.analysis.curves import across_seeds, final_score
from rrm.analysis.optima import ceiling, optimum
from rrm.analysis.results import Condition, Results
from rrm.report import plots, scores
from rrm.report.document import Chapter, number

MOST_COLUMNS = 4
BEYOND_THE_PAPER = ("e3b", "noveld", "trail")
TITLES = {
    "clock": "Clock",
    "rocksample": "RockSample",
    "pointmaze": "PointMaze",
    "my-way-home": "My Way Home",
}


def last_rungs(conditions: list[Condition]) -> list[Condition]:
    """A cell for each task and method."""
    return list(
        {(condition.task, condition.method): condition for condition in conditions}.values()
    )


def titled(place: str) -> str:
    task, comma, rung = place.partition(",")
    return TITLES.get(task, task) + comma + rung


def reference_scores(results: Results, condition: Condition, metric: str) -> dict[str, float]:
    if not metric.endswith("return"):
        return {}
    env = condition.config.env
    best = "shortest path" if math.isnan(optimum(env, metric)) else "optimal"
    return {best: ceiling(env, metric), "random": results.random_score(condition, metric)}


def _layout(conditions: list[Condition]) -> list[list[tuple[str, str] | None]]:
    """Rows of (agent, setting). Tasks are columns, with their rungs below one another. Where a
    panel varies something, its values are the columns instead."""
    agents = list(dict.fromkeys(condition.agent for condition in conditions))
    varied = any(condition.point for condition in conditions)
    groups = groupby(
        lambda condition: condition.place if varied else condition.task, conditions
    ).values()
    settings = [list(dict.fromkeys(condition.setting for condition in here)) for here in groups]
    if varied:
        width = min(max(map(len, settings)), MOST_COLUMNS)
        lines = [x[at : at + width] for x in settings for at in range(0, len(x), width)]
        rows: list[Any] = [x + [None] * (width - len(x)) for x in lines]
    else:
        rows = list(itertools.zip_longest(*settings))
    return [[x and (agent, x) for x in row] for agent in agents for row in rows]


def curves_figure(
    results: Results, conditions: list[Condition], metric: str, label: str, log: bool = False
) -> Figure:
    layout, colours = (
        _layout(conditions),
        plots.colours(condition.method for condition in conditions),
    )
    if len(layout[0]) == 1 and len(layout) <= MOST_COLUMNS:  # one task reads better as a row
        layout = [
            [*itertools.chain(*rows)]
            for rows in groupby(lambda x: x[0] and x[0][0], layout).values()
        ]
    one_task_in_a_row = len(layout) == 1 == len({condition.task for condition in conditions})
    shared = (
        "row" if one_task_in_a_row or any(condition.point for condition in conditions) else "col"
    )
    figure, axes = plots.grid(len(layout), len(layout[0]), sharey=False if log else shared)
    for row, places in zip(axes, layout, strict=True):
        for panel, place in zip(row, places, strict=True):
            if place is None:
                panel.set_axis_off()
                continue
            panel.set_title(textwrap.fill(f"{titled(place[1])}, {place[0].upper()}", 38))
            if not (here := [c for c in conditions if (c.agent, c.setting) == place and c.runs]):
                plots.mark_empty(panel)
                continue
            for condition in here:
                seeds = across_seeds(condition.runs, metric)
                plots.plot_seeds(panel, seeds, condition.method, colours[condition.method], log=log)
            for name, value in reference_scores(results, here[0], metric).items():
                plots.reference_line(panel, value, name)
            plots.count_axis(panel)
            if metric.endswith("coverage"):
                panel.update_datalim([(0, 0)])  # or a few states would look like a large gap
            if log and panel.lines:
                plots.log_axis(panel, "y")
        row[0].set_ylabel(label)
        plots.legend_beside(row)
    return figure


def by_method(
    conditions: list[Condition],
) -> tuple[Figure, dict[tuple[str, str], tuple[Axes, int, str]]]:
    """A panel for each agent and task. Returns each task and method's panel, row and colour."""
    agents, tasks = (
        groupby(lambda condition: condition.agent, conditions),
        [*groupby(lambda c: c.task, conditions)],
    )
    figure, axes = plots.grid(len(agents), len(tasks), 0.8, sharex=True, sharey="row")
    places = {}
    for panels, here in zip(axes, agents.values(), strict=True):
        colours = plots.colours(condition.method for condition in here)
        panels[0].set_yticks(range(len(colours)), [*colours])
        panels[0].set_ylim(len(colours) - 0.5, -0.5)
        for condition in here:
            row, panel = [*colours].index(condition.method), panels[tasks.index(condition.task)]
            places[condition.task, condition.method] = panel, row, colours[condition.method]
    axes[0, 0].update_datalim([(0, 0), (1, 0)])
    for panel in axes.flat:
        panel.tick_params(labelbottom=True)
    return figure, places


def final_table(
    chapter: Chapter,
    results: Results,
    conditions: list[Condition],
    metric: str,
    name: str,
    about: str,
) -> None:
    if not (conditions := [condition for condition in conditions if condition.runs]):
        return
    measure = partial(final_score, metric=metric)
    table = pd.DataFrame(
        scores.score(condition, measure) | {"method": condition.label} for condition in conditions
    )
    labels = {"method": [c.method for c in conditions], "task": [c.setting for c in conditions]}
    shown = scores.widen(table.assign(**labels), ["method"], "task")
    if metric.endswith("return"):
        firsts = {condition.setting: condition for condition in reversed(conditions)}.items()
        for label, values in (
            ("random policy", {place: results.random_score(c, metric) for place, c in firsts}),
            ("optimum or shortest path", {x: ceiling(c.config.env, metric) for x, c in firsts}),
        ):
            row = {"method": label} | {place: number(x) for place, x in values.items()}
            shown.loc[len(shown)] = pd.Series(row)
    chapter.table(shown, name, f"{about} {scores.LEGEND}", table.drop(columns="text"))


def _controls(chapter: Chapter, results: Results) -> None:
    if not (found := controls(results)):
        return
    chapter.heading("Which cells can tell methods apart?")
    chapter.text(
        "The oracle counts true hidden states, which the other bonuses can only approximate. A "
        "cell is informative if, on some rung, the oracle's final normalised score beats the plain "
        f"agent's and any placebo's by {results.claims.informative:g}. Elsewhere exploring has not "
        "been shown to pay at this budget, and the verdicts call the cell weak."
    )
    data = pd.DataFrame(
        {"task": c.task, "agent": c.agent, "cell": "informative" if c.passed else "weak"}
        | {"effect": c.lead.value, "low": c.lead.low, "high": c.lead.high, "n": c.seeds}
        | {"rung": c.rung, "rival": c.rival}
        for c in found
    )
    chapter.table(
        data[["task", "agent", "cell", "rung", "rival"]].join(scores.with_intervals(data)),
        "controls",
        "The oracle's lead over the better control, on the rung where it is largest, with Welch's "
        f"{1 - results.claims.alpha:.0%} interval.",
        data,
    )


def _curves(chapter: Chapter, results: Results, conditions: list[Condition]) -> None:
    """Bonuses that the paper doesn't have get a figure of their own, or neither could be read."""

    def draw(shown: list[Condition], name: str, question: str) -> None:
        figure = curves_figure(results, shown, "discounted_return", "discounted return")
        chapter.figure(figure, name, f"{question} {plots.BANDS}", shown)

    def is_reference(condition: Condition) -> bool:
        memory = (condition.config.memory or {}).get("name")
        return condition.config.bonus["name"] == "none" or memory == "tru" or is_oracle(condition)

    papers = [
        condition
        for condition in conditions
        if condition.config.bonus["name"] not in BEYOND_THE_PAPER
    ]
    draw(papers or conditions, "figure-4", "Figure 4. Which of the paper's bonuses learns fastest?")
    if 0 < len(papers) < len(conditions):
        shown = [
            x for x in conditions if x.config.bonus["name"] in BEYOND_THE_PAPER or is_reference(x)
        ]
        draw(shown, "beyond-the-paper", "Do other bonuses beat the paper's?")


def write(chapter: Chapter, results: Results) -> None:
    conditions = results.of_group("exploration")
    if not conditions:
        return
    chapter.text(
        "Does a bonus over random recurrent memories of the history explore better than one over "
        "observations? Within a row, methods share their agent and its settings, but for what "
        "tuning sets. The oracle is a control, not one of the paper's methods: it counts visits to "
        "the true hidden state."
        + " The placebo, another control, pays noise."
        * any(condition.config.bonus["name"] == "placebo" for condition in conditions)
        + " Each rung of a task is harder to explore than the one before it."
        * any(condition.rung for condition in conditions)
    )
    _curves(chapter, results, conditions)
    for metric, kind in (("discounted_return", "Discounted"), ("return", "Undiscounted")):
        name, about = f"final-{metric.replace('_', '-')}", "return in the last tenth of training."
        final_table(chapter, results, conditions, metric, name, f"{kind} {about}")
    _controls(chapter, results)

    covered = [
        condition
        for condition in last_rungs(conditions)
        if any("coverage" in run.final for run in condition.runs)
    ]
    if covered:
        chapter.heading("Coverage of hidden states")
        chapter.figure(
            curves_figure(results, covered, "coverage", "states ever visited"),
            "coverage",
            "Which bonus reaches the most hidden states? In the mazes a state is a place.",
            covered,
        )
