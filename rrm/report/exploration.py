"""The paper's Figure 4, and its tables."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.controls import controls
from rrm.analysis.curves import across_seeds, final_score
from rrm.analysis.optima import optimum
from rrm.analysis.results import Cell, Results
from rrm.report import plots, scores
from rrm.report.document import Chapter, number

TITLES = {
    "clock": "Clock",
    "rocksample": "RockSample",
    "pointmaze": "PointMaze",
    "my-way-home": "My Way Home",
}


def able_to_differ(cells: list[Cell], metric: str) -> list[Cell]:
    """Time is part of Clock's state, so no episode there meets a state twice."""
    return [c for c in cells if (c.config.env["name"], metric) != ("clock", "episode_coverage")]


def curves_figure(
    results: Results, cells: list[Cell], metric: str, label: str, log: bool = False
) -> Figure:
    """A row for each agent, and a column for each task."""
    agents, tasks = (
        list(dict.fromkeys(getattr(c, key) for c in cells)) for key in ("agent", "task")
    )
    colours = plots.colours(cell.label for cell in cells)
    figure, axes = plots.grid(len(agents), len(tasks), sharey=False if log else "col")
    for row, agent in zip(axes, agents, strict=True):
        for panel, task in zip(row, tasks, strict=True):
            panel.set_title(f"{TITLES.get(task, task)}, {agent.upper()}")
            here = [c for c in cells if (c.agent, c.task) == (agent, task) and c.runs]
            if not here:
                plots.mark_empty(panel)
                continue
            for cell in here:
                seeds = across_seeds(cell.runs, metric)
                plots.plot_seeds(panel, seeds, cell.label, colours[cell.label], log=log)
            if metric == "discounted_return":
                plots.reference_line(panel, optimum(here[0].config.env, metric), "optimal")
                plots.reference_line(panel, results.random_score(task, metric), "random")
            plots.count_axis(panel)
            if log and panel.lines:
                plots.log_axis(panel, "y")
        row[0].set_ylabel(label)
        plots.legend_beside(row)
    return figure


def final_table(
    chapter: Chapter, results: Results, cells: list[Cell], metric: str, name: str, about: str
) -> None:
    if not (cells := [cell for cell in cells if cell.runs]):
        return
    measure = partial(final_score, metric=metric)
    table = pd.DataFrame(scores.score(cell, measure) | {"method": cell.label} for cell in cells)
    shown = scores.widen(table, ["method"], "task")
    if metric.endswith("return"):
        envs = {cell.task: cell.config.env for cell in cells}
        for label, values in (
            ("random policy", {task: results.random_score(task, metric) for task in envs}),
            ("optimum", {task: optimum(env, metric) for task, env in envs.items()}),
        ):
            row = {"method": label} | {task: number(x) for task, x in values.items()}
            shown.loc[len(shown)] = pd.Series(row)
    chapter.table(shown, name, f"{about} {scores.LEGEND}", table.drop(columns="text"))


def _controls(chapter: Chapter, results: Results) -> None:
    if not (found := controls(results)):
        return
    chapter.heading("Which cells can tell methods apart?")
    chapter.text(
        "The oracle counts true hidden states, which the other bonuses can only approximate. Where "
        "it doesn't beat the plain agent, exploring has not been shown to pay at this budget, and "
        "the cell can't be relied on to tell methods apart. The verdicts call such a cell weak."
    )
    data = pd.DataFrame(
        {"task": c.task, "agent": c.agent, "cell": "informative" if c.passed else "weak"}
        | scores.of_finding(c.finding)
        for c in found
    )
    chapter.table(
        data[["task", "agent", "cell"]].join(scores.with_intervals(data)),
        "controls",
        "The oracle's normalised area under the curve, less the plain agent's, with Welch's "
        f"{1 - results.claims.alpha:.0%} interval.",
        data.drop(columns=["verdict", "note"]),
    )


def write(chapter: Chapter, results: Results) -> None:
    cells = results.of_group("exploration")
    if not cells:
        return
    chapter.text(
        "Does a bonus over random recurrent memories of the history explore better than one over "
        "observations? Within a row, methods share their agent and its settings, except that "
        "tuning sets the plain agent's entropy. The oracle is a control, not one of the paper's "
        "methods: it counts visits to the true hidden state."
    )
    chapter.figure(
        curves_figure(results, cells, "discounted_return", "discounted return"),
        "figure-4",
        "Figure 4. Discounted return while training. Thick lines are means over seeds, bands their "
        "95% Student-t intervals (cut off at the axes), and thin lines single seeds.",
    )
    for metric, kind in (("discounted_return", "Discounted"), ("return", "Undiscounted")):
        name, about = f"final-{metric.replace('_', '-')}", "return in the last tenth of training."
        final_table(chapter, results, cells, metric, name, f"{kind} {about}")
    _controls(chapter, results)

    covered = [cell for cell in cells if any("coverage" in run.final for run in cell.runs)]
    if covered:
        chapter.heading("Coverage of hidden states")
        chapter.figure(
            curves_figure(results, covered, "coverage", "states ever visited"),
            "coverage",
            "Distinct hidden states visited since training began. In the mazes a state is a place.",
        )
    if covered := able_to_differ(covered, "episode_coverage"):
        chapter.figure(
            curves_figure(results, covered, "episode_coverage", "states per episode"),
            "episode-coverage",
            "Distinct hidden states within one episode. Clock is left out, since all its episodes "
            "have the same number.",
        )
