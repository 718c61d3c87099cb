"""This chapter has the poster's experiments, with one block for each panel of `stacking`."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis.curves import across_seeds, final_score
from rrm.analysis.measures import distinct_stacks, greedy, greedy_shares
from rrm.analysis.optima import main_metric, optimum, regret
from rrm.analysis.results import Condition, Results
from rrm.records.run import Run
from rrm.report import plots, scores, stack_facts, varied
from rrm.report.curves import MOST_COLUMNS
from rrm.report.document import Chapter
from rrm.report.selections import titled

LENGTH = "env.length"


def _facets(conditions: list[Condition], draw: Callable[[Axes, list[Condition]], None]) -> Figure:
    """Make a plot for each task and varied value."""
    groups = groupby(lambda condition: titled(condition.setting), conditions)
    values = len({condition.point.get(LENGTH, condition.varied) for condition in conditions})
    columns = values if 1 < values <= MOST_COLUMNS + 1 else min(len(groups), MOST_COLUMNS)
    return plots.facets(groups, columns, draw)


def _draw_training(colours: dict[str, str], ax: Axes, conditions: list[Condition]) -> None:
    env = conditions[0].config.env
    metric = main_metric(env)
    for condition in conditions:
        seeds = across_seeds(condition.runs, metric)
        plots.plot_seeds(ax, seeds, condition.method, colours[condition.method])
    plots.reference_line(ax, optimum(env, metric), "optimal")
    plots.count_axis(ax)
    ax.set_ylabel(metric.replace("_", " "))


def _draw_longer(colours: dict[str, str], ax: Axes, conditions: list[Condition]) -> None:
    for condition, marker in zip(conditions, cycle(plots.MARKERS)):
        seeds = pd.DataFrame(map(greedy_shares, condition.runs))
        plots.plot_seeds(ax, seeds, condition.method, colours[condition.method], marker)
    trained = conditions[0].config.env["length"]
    ax.axvline(trained, color=plots.GREY, linewidth=0.9, linestyle=":", label="longest trained on")
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="maze length", ylabel="greedy score / optimum", ylim=(-0.3, 1.1))


def _measures(conditions: list[Condition]) -> dict[str, Callable[[Run], float]]:
    measures: dict[str, Callable[[Run], float]] = {
        "final score": lambda run: final_score(run, main_metric(run.config.env)),
        "greedy score": greedy,
    }
    if all(condition.config.env["name"] == "tmaze" for condition in conditions):
        measures |= {"regret": regret, "cue missing": partial(final_score, metric="cue_missing")}
    measures["distinct stacks"] = distinct_stacks
    if all(condition.agent == "q" for condition in conditions):
        measures["table overflow"] = partial(final_score, metric="overflow")
    return measures


def _describe(conditions: list[Condition]) -> str:
    env = conditions[0].config.env
    if env["name"] == "pocket-cube":
        turns = dict.fromkeys(str(condition.config.env["scramble"]) for condition in conditions)
        return f"a cube that is scrambled by {' or '.join(turns)} turns"
    if env["name"] != "tmaze":
        return ", ".join(dict.fromkeys(condition.task for condition in conditions))
    words = [
        "the continual" if env["continual"] else "the episodic",
        "active T-maze of" if env["active"] else "passive T-maze of",
        "random length" if env["random_length"] else "fixed length",
    ]
    return " ".join(words)


def _panel(chapter: Chapter, results: Results, name: str, conditions: list[Condition]) -> None:
    stem = f"stacking-{name}"
    colours = plots.colours(condition.method for condition in conditions)
    learner = "Q-learning" if conditions[0].agent == "q" else conditions[0].agent.upper()
    width = conditions[0].config.agent.get("width")
    if width:
        learner += f" of width {width}"
    chapter.heading(f"{name}: {learner} on {_describe(conditions)}")
    chapter.figure(
        _facets(conditions, partial(_draw_training, colours)),
        stem,
        f"Which learns fastest? Exploratory actions are included. {plots.BANDS}",
        conditions,
    )
    metric = main_metric(conditions[0].config.env)
    varied.write(chapter, results, conditions, metric, stem)
    if any(len(greedy_shares(run)) > 1 for condition in conditions for run in condition.runs):
        chapter.figure(
            _facets(conditions, partial(_draw_longer, colours)),
            f"{stem}-longer",
            "Does a greedy policy work on longer mazes than it trained on, with the same stack?",
            conditions,
        )
    table = pd.DataFrame(
        {
            "setting": condition.setting,
            "slots": (condition.config.stack or {}).get("size", 1),
            "measure": label,
        }
        | scores.score(condition, measure)
        for condition in conditions
        for label, measure in _measures(conditions).items()
    )
    shown = scores.widen(table, ["setting", "method", "slots"], "measure")
    chapter.table(shown, stem, scores.LEGEND, table.drop(columns="text"))


def write(chapter: Chapter, results: Results) -> None:
    conditions = results.of_group("stacking")
    if conditions:
        chapter.text(
            "A frame stack forgets its oldest observation. An adaptive stack lets the agent choose "
            "what to forget. The score is the return, or the reward per step where no episode "
            "ends. Regret is the reward missed over all of training, against the exact optimum. "
            "“Cue missing” is the share of late decisions made without the current cue in the "
            "stack. A policy can be optimal and miss it half the time, by keeping only one cue."
        )
    for name, here in groupby(lambda condition: condition.panel, conditions).items():
        if any(condition.runs for condition in here):
            _panel(chapter, results, name, here)
    stack_facts.write(chapter, results)
