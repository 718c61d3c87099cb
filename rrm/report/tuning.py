"""Shows what tuning tried and chose, and how much the choice matters."""

from collections import Counter

import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.results import Condition, Results
from rrm.analysis.statistics import chance_of_spread
from rrm.config.choices import Choice
from rrm.config.params import EXPLORATION
from rrm.report import plots
from rrm.report.document import Chapter
from rrm.report.exploration import last_rungs, titled


def _rows(
    tuned: list[tuple[Condition, Choice]],
) -> dict[tuple[str, str, str], tuple[str, str | int]]:
    """Give each task, agent and option its row. An agent's options differ by task, and share."""
    options = dict.fromkeys((x.task, x.agent, key) for x, choice in tuned for key in choice.chosen)
    rows: dict[tuple[str, str, str], tuple[str, str | int]] = {}
    turns: Counter[tuple[str, str]] = Counter()
    for task, agent, key in options:
        own = key.startswith("agent.")
        turns[task, agent] += own
        rows[task, agent, key] = agent, turns[task, agent] if own else key
    return rows


def _sensitivity(tuned: list[tuple[Condition, Choice]]) -> Figure:
    """Draw a row for each agent and option, and a column for each task."""
    row_of = _rows(tuned)
    rows = list(dict.fromkeys(row_of.values()))
    tasks = list(dict.fromkeys(condition.task for condition, _ in tuned))
    colours = plots.colours(condition.method for condition, _ in tuned)
    figure, axes = plots.grid(len(rows), len(tasks), sharey="col")
    for ax in axes.flat:
        ax.set_axis_off()
    for condition, choice in tuned:
        scores = pd.DataFrame([pd.Series(trial.scores, dtype=float) for trial in choice.trials])
        means = scores.dropna(axis=1).mean(axis=1)  # over the runs that every trial had
        best = [trial.values for trial in choice.trials].index(choice.chosen)
        for key in choice.chosen:
            ax = axes[
                rows.index(row_of[condition.task, condition.agent, key]),
                tasks.index(condition.task),
            ]
            x, colour = [trial.values[key] for trial in choice.trials], colours[condition.method]
            numeric = all(isinstance(value, int | float) for value in x)
            x = x if numeric else list(map(str, x))
            ax.plot(x, means, "o", color=colour, markersize=2.5, label=condition.method)
            ax.plot(x[best], means[best], "*", color=colour, markersize=9)
            ax.set(title=f"{titled(condition.task)}, {condition.agent.upper()}", xlabel=key)
            ax.set_axis_on()
            if numeric and 0 < 10 * min(x) <= max(x):
                plots.log_axis(ax, "x")
    for row in axes:
        row[0].set_ylabel("area under the curve")
        plots.legend_beside(row)
    return figure


def _chance(choice: Choice) -> float:
    """Return NaN after halving, which picks the trials that get more seeds by their scores."""
    if len({len(trial.scores) for trial in choice.trials}) > 1 or len(choice.rungs) > 1:
        return float("nan")
    return chance_of_spread([[x for x in t.scores if x is not None] for t in choice.trials])


def write(chapter: Chapter, results: Results) -> None:
    choices = results.plan.choices

    def name(condition: Condition) -> str:
        return choices.name_for(condition.task, condition.method, condition.panel)

    main = {name(condition): condition for condition in last_rungs(results.of_group(EXPLORATION))}
    others = {
        name(condition): condition
        for condition in results.conditions
        if name(condition) in choices.cells
    }
    names = main | {key: condition for key, condition in others.items() if key not in main}
    if not names:
        return
    tuned = [
        (condition, choices.cells[key]) for key, condition in names.items() if key in choices.cells
    ]
    old = results.plan.outdated_choices
    untuned = [key for key in names if key not in choices.cells]
    if not tuned:
        chapter.text("No method is tuned: each has its settings from params.yaml.")
        return
    runs = sum(len(trial.scores) for _, choice in tuned for trial in choice.trials)
    hours = sum(choice.seconds for _, choice in tuned) / 3600
    chapter.text(
        f"{len(tuned)} choices were tuned, in {runs:,} runs and {hours:.1f} core-hours. Each "
        "method has the same number of trials, on seeds that no other group uses. Of those that "
        "got the most runs, the one with the largest mean area under its curve is chosen."
    )
    chances = pd.Series([_chance(choice) for _, choice in tuned])
    tested = chances.count()
    if tested:
        alpha = results.claims.alpha
        chapter.text(
            f"The trials differ by more than their seeds do in {(chances < alpha).sum()} of "
            f"{tested} sweeps (one-way ANOVA, p < {alpha:g}). Elsewhere a choice is mostly luck."
        )
    overridden = [
        name(condition)
        for condition, choice in tuned
        if not choice.chosen.items() <= condition.config.flat().items()
    ]
    edges = [
        f"{name(condition)} ({' and '.join(choice.at_an_edge())})"
        for condition, choice in tuned
        if choice.at_an_edge()
    ]
    for problem, which in (
        ("Untuned, so with the settings in params.yaml", untuned),
        ("Run with other values than the tuned ones", overridden),
        ("Chosen at the edge of the values tried, so a wider range may do better", edges),
        ("Tuned on older code or settings", [key for key in names if key in old]),
    ):
        if which:
            listed = "every cell" if which == list(names) and which[1:] else ", ".join(which)
            chapter.text(f"{problem}: {listed}.")
    drawn = [(condition, choice) for condition, choice in tuned if condition.group == EXPLORATION]
    for stem, plain, about in (("bonuses", False, "a bonus"), ("agents", True, "a plain agent")):
        shown = [pair for pair in drawn if (pair[1].bonus == "none") == plain]
        if shown:
            chapter.figure(
                _sensitivity(shown),
                f"tuning-{stem}",
                f"How much do the settings of {about} matter? Each dot is a trial's mean over the "
                "runs that all trials had. A star marks the choice.",
                [results.tuning_record(choice) for _, choice in shown],
            )
    table = pd.DataFrame(
        {
            "task": condition.task,
            "method": condition.method,
            "chosen": ", ".join(f"{key} {value}" for key, value in choice.chosen.items()),
            "trials": len(choice.trials),
            "seeds": max(len(trial.scores) for trial in choice.trials),
            "at an edge": ", ".join(choice.at_an_edge()),
            "steps": choice.steps,
            "panel": condition.panel,
        }
        for condition, choice in tuned
    )
    chapter.table(table.assign(p=chances), "tuning", "The choices.", folded=True)
