"""A ranking orders the methods of some conditions by their mean normalised area."""

from collections.abc import Container, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats
from toolz import groupby

from rrm.analysis.aggregates import mean_over_tasks
from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.controls import ORACLE, PLACEBO, PLAIN, controls, controls_among
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.analysis.statistics import estimate
from rrm.report import plots
from rrm.report.document import Chapter
from rrm.report.selections import titled

BONUSES = {PLAIN: "no bonus", PLACEBO: "the placebo's", ORACLE: "the oracle's"}
SCORE = (
    "A score is the mean return over training and over a task's rungs of hardness, from 0 for a "
    "random policy to 1 for the best, or else between the task's bounds in claims.yaml. Bars are "
    f"95% intervals over seeds alone, given from {plots.LEAST_FOR_A_BAND} seeds. The line marks "
    "the plain agent."
)
LEAST_RANKS = 3  # for a correlation to say anything


def mean_scores(
    results: Results, conditions: list[Condition]
) -> tuple[dict[str, float], list[str]]:
    """Return each method's mean, best first, and the tasks that the means are over."""
    common = on_common_tasks(results, conditions, "area")
    means = {method: float(mean_over_tasks(x).value) for method, x in common.scores.items()}
    return dict(sorted(means.items(), key=lambda item: -item[1])), common.tasks


def _listed(means: dict[str, float]) -> str:
    return ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())


def _rank(ax: Axes, results: Results, conditions: list[Condition], colours: dict[str, str]) -> None:
    """Draw the methods of one task and agent, best first."""
    found = {
        method: estimate([*normalised(results, ladder, "area"), float("nan")])
        for method, ladder in groupby(lambda condition: condition.method, conditions).items()
    }
    methods = sorted(found, key=lambda method: -np.nan_to_num(found[method].mean, nan=-np.inf))
    for row, method in enumerate(methods):
        score = found[method]
        ax.plot(score.mean, row, "o", color=colours[method], markersize=4.5)
        if score.count >= plots.LEAST_FOR_A_BAND:
            ends = score.mean - score.half_width, score.mean + score.half_width
            ax.hlines(row, *ends, color=colours[method], linewidth=5, alpha=0.35)
    if plain := controls_among(conditions).get(PLAIN):
        ax.axvline(float(found[plain.method].mean), color=plots.BLACK, linewidth=0.7, zorder=0)
    ax.set_yticks(range(len(methods)), methods)
    ax.set(ylim=(len(methods) - 0.5, -0.5), xlabel="score")
    ax.tick_params(labelbottom=True)


def figure(
    results: Results, conditions: list[Condition], weak_pairs: Container[tuple[str, str]] = ()
) -> Figure:
    """Draw each method's score, and mark the task–agent pairs in `weak_pairs`."""
    pairs = groupby(lambda condition: (condition.task, condition.agent), conditions)
    tasks, agents = (list(dict.fromkeys(names)) for names in zip(*pairs, strict=True))
    colours = plots.colours(condition.method for condition in conditions)
    drawn, axes = plots.grid(len(agents), len(tasks), 0.8, sharex=True)
    for (row, column), ax in np.ndenumerate(axes):
        task, agent = tasks[column], agents[row]
        here = pairs.get((task, agent))
        if not here:
            plots.mark_empty(ax)
            continue
        _rank(ax, results, here, colours)
        place = task if len({condition.rung for condition in here}) > 1 else here[0].place
        weak = " (weak)" if (task, agent) in weak_pairs else ""
        ax.set_title(f"{titled(place)}, {agent.upper()}{weak}")
        ax.update_datalim([(0, 0), (1, 0)])
        ax.autoscale_view(scaley=False)
    return drawn


def write(chapter: Chapter, results: Results) -> None:
    conditions = [condition for condition in results.of_group("exploration") if condition.runs]
    if not conditions:
        return
    weak = {(control.task, control.agent) for control in controls(results) if not control.passed}
    caption = f"Which bonus helps where? {SCORE}"
    if weak:
        caption += " In a weak pair of task and agent, even the oracle leads by little."
    chapter.figure(figure(results, conditions, weak), "rankings", caption, conditions)


def leaders(results: Results, conditions: list[Condition]) -> Iterator[str]:
    """Yield a line for each agent, with its three best bonuses and its controls."""
    for agent, here in groupby(lambda condition: condition.agent, conditions).items():
        means, tasks = mean_scores(results, here)
        ranked = {condition.method: condition for condition in here if condition.method in means}
        kinds = controls_among(list(ranked.values()))
        control_methods = {control.method for control in kinds.values()}
        best = [method for method in means if method not in control_methods][:3]
        if not best:
            continue
        over = ", ".join(map(titled, tasks))
        listed = _listed({method: means[method] for method in best})
        line = f"Under {agent.upper()}, the best bonuses by mean score over {over} are: {listed}."
        for kind, control in kinds.items():
            line += f" With {BONUSES[kind]} it is {means[control.method]:.2f}."
        yield line


def beside_figure_4(results: Results, conditions: list[Condition]) -> Iterator[str]:
    """Compare the rankings, where a panel repeats Figure 4's conditions with other settings."""
    figure_4 = {
        (condition.place, condition.method): condition
        for condition in results.of_group("exploration")
        if condition.runs
    }
    for agent, here in groupby(lambda condition: condition.agent, conditions).items():
        there = []
        for condition in here:
            original = figure_4.get((condition.place, condition.method))
            if original and original.config != condition.config:
                there.append(original)
        if len(there) < len(here):
            continue
        ours, _ = mean_scores(results, here)
        theirs, _ = mean_scores(results, there)
        ranks = min(len(set(means.values())) for means in (ours, theirs))
        if ranks >= LEAST_RANKS and ours.keys() == theirs.keys():
            agreement = stats.spearmanr([*ours.values()], [theirs[name] for name in ours])[0]
            yield (
                f"Under {agent.upper()} the order here is {_listed(ours)}. With Figure 4's "
                f"settings it is {_listed(theirs)}. Spearman's rank correlation is {agreement:.2f}."
            )
