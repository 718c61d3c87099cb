"""Shows what tuning tried and chose, and how much each option matters."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from toolz import groupby

from rrm.analysis.results import Condition, Results
from rrm.config.choices import SPREAD, Choice
from rrm.config.params import EXPLORATION
from rrm.report import plots
from rrm.report.document import Chapter
from rrm.report.selections import titled

Tuned = list[tuple[Condition, Choice]]
MOST_NAMED = 8  # in a sentence


def _against_option(ax: Axes, choice: Choice, key: str, colour: str) -> None:
    trials = [trial for trial in choice.trials if key in trial.values]
    scores = np.array([trial.scores[0] for trial in trials], float)
    tried = [trial.values[key] for trial in trials]
    numeric = all(type(value) in (int, float) for value in tried)
    shown: Any = float if numeric else str
    ax.plot([*map(shown, tried)], scores, "o", color=colour, markersize=2.5)
    ax.axvline(shown(choice.chosen[key]), color=plots.BLACK, linewidth=0.8)
    spread = [shown(values[key]) for values in choice.spread if key in values]
    along_the_top = ax.get_xaxis_transform()
    ax.plot(
        spread, [0.96] * len(spread), "v", color=plots.GREY, markersize=3, transform=along_the_top
    )
    ax.set_xlabel(key)
    if not numeric:
        return
    logarithmic = 0 < 5 * min(tried) <= max(tried)
    if logarithmic:
        plots.log_axis(ax, "x")
    scored = np.isfinite(scores)
    along = (np.log(tried) if logarithmic else np.array(tried))[scored]
    if len(set(along)) > 5:
        line, heights = np.polynomial.Polynomial.fit(along, scores[scored], 2).linspace(30)
        ax.plot(np.exp(line) if logarithmic else line, heights, color=colour, linewidth=1)


def _sensitivity(tuned: Tuned) -> Figure:
    """Draw a row for each method, and a column for each of its options."""
    colours = plots.colours(condition.method for condition, _ in tuned)
    columns = max(len(choice.chosen) for _, choice in tuned)
    figure, axes = plots.grid(len(tuned), columns, sharey=True)
    figure.set_figheight(0.3 + 1.25 * len(tuned))
    for row, (condition, choice) in zip(axes, tuned, strict=True):
        for ax, key in zip(row, choice.chosen, strict=False):
            _against_option(ax, choice, key, colours[condition.method])
        for ax in row[len(choice.chosen) :]:
            ax.set_axis_off()
        row[0].set_ylabel(f"{condition.method}\narea")
    return figure


def _figures(chapter: Chapter, results: Results, tuned: Tuned) -> None:
    def sweep(pair: tuple[Condition, Choice]) -> tuple[str, str, str]:
        condition = pair[0]
        name = results.plan.choices.name_for(condition.task, condition.method, condition.panel)
        return condition.task, condition.agent, "".join(name.split("/")[2:])

    for (task, agent, panel), here in groupby(sweep, tuned).items():
        where = ", ".join(filter(None, [f"{titled(task)} under {agent.upper()}", panel]))
        chapter.heading(where)
        chapter.figure(
            _sensitivity(here),
            "-".join(filter(None, ["tuning", task, agent, panel])),
            "How much does each option matter? A dot is a tuning run, and the curve a parabola "
            "through that method's own. The line marks the single best choice, and the triangles "
            "the settings that its seeds have.",
            [results.tuning_record(choice) for _, choice in here],
        )


def _cautions(results: Results, names: dict[str, Condition]) -> dict[str, list[str]]:
    choices = {name: x for name, condition in names.items() if (x := results.choice_of(condition))}

    def has_its_values(name: str) -> bool:
        choice, has = choices[name], names[name].config.flat().items()
        return any(values.items() <= has for values in (choice.chosen, *choice.spread))

    return {
        "Untuned, so with the settings in params.yaml": [x for x in names if x not in choices],
        "Run with other values than the tuned ones": [x for x in choices if not has_its_values(x)],
        "Tuned by an earlier release's halving, whose luck no interval includes": [
            name for name, choice in choices.items() if not choice.spread
        ],
        "Chosen near the edge of the values tried, so a wider range may do better": [
            f"{name} ({' and '.join(choice.at_an_edge())})"
            for name, choice in choices.items()
            if choice.at_an_edge()
        ],
        "Tuned on older code or settings": [x for x in names if x in results.plan.outdated_choices],
    }


def _table(chapter: Chapter, tuned: Tuned) -> None:
    table = pd.DataFrame(
        {
            "task": condition.task,
            "method": condition.method,
            "chosen": ", ".join(f"{key} {value}" for key, value in choice.chosen.items()),
            "fitted to": ", ".join(name.split("/")[1] for name in choice.fitted_to) or "–",
            "own runs": sum(len(trial.scores) for trial in choice.trials),
            "rungs": ", ".join(map(str, choice.rungs)),
            "steps": choice.steps,
            "panel": condition.panel,
        }
        for condition, choice in tuned
    )
    chapter.table(table, "tuning", "The single best choices.", folded=True)


def write(chapter: Chapter, results: Results) -> None:
    choices = results.plan.choices
    names: dict[str, Condition] = {}
    # A row that borrows its values stands for its lender only if that has no runs here.
    for condition in sorted(results.conditions, key=lambda x: x.method in choices.lenders):
        if condition.group == EXPLORATION or results.choice_of(condition):
            name = choices.name_for(condition.task, condition.method, condition.panel)
            names.setdefault(name, condition)
    if not names:
        return
    tuned = [(x, choices.cells[name]) for name, x in names.items() if name in choices.cells]
    if not tuned:
        chapter.text("No method is tuned: each has its settings from params.yaml.")
        return
    runs = sum(len(trial.scores) for _, choice in tuned for trial in choice.trials)
    hours = sum(choice.seconds for _, choice in tuned) / 3600
    chapter.text(
        f"{len(tuned)} choices were tuned, in {runs:,} runs and {hours:.1f} core-hours, on seeds "
        "that no other group uses. Unless an earlier release made it, a choice is the top of a "
        "smooth fit to those runs, and methods that differ only in their memory share one. Where "
        f"claims are judged, seeds are spread over {SPREAD} settings that other tuning runs might "
        "have given."
    )
    cautions = {problem: which for problem, which in _cautions(results, names).items() if which}
    for problem, which in cautions.items():
        listed = f"{len(which)} of {len(names)}" if len(which) > MOST_NAMED else ", ".join(which)
        chapter.text(f"{problem}: {listed}.")
    if cautions:
        rows = [(problem, name) for problem, which in cautions.items() for name in which]
        table = pd.DataFrame(rows, columns=["caution", "choice"])
        chapter.table(table, "tuning-cautions", "The choices that these concern.", folded=True)
    if results.plan.verdicts or any(x.scale == results.plan.scale for _, x in tuned):
        # Halving's few short runs don't show why it chose as it did.
        _figures(chapter, results, [(x, choice) for x, choice in tuned if choice.spread])
    _table(chapter, tuned)
