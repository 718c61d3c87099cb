"""Which methods lead among some cells, by mean normalised area."""

from collections.abc import Iterator

from matplotlib.figure import Figure
from scipy import stats
from toolz import groupby

from rrm.analysis.aggregates import mean_over_tasks
from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.controls import ORACLE, PLACEBO, PLAIN, controls_among
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.analysis.statistics import estimate
from rrm.report import plots
from rrm.report.exploration import by_method, titled

BONUSES = {PLAIN: "no bonus", PLACEBO: "the placebo's", ORACLE: "the oracle's"}
SCORE = (
    "A score is the mean return over training and over a task's rungs of hardness, from 0 for a "
    "random policy to 1 for the best, or else between the task's bounds in claims.yaml. Bars are "
    f"95% intervals, given from {plots.LEAST_FOR_A_BAND} seeds."
)
LEAST_RANKS = 3  # for a correlation to say anything


def mean_scores(
    results: Results, conditions: list[Condition]
) -> tuple[dict[str, float], list[str]]:
    """By method, best first, and the tasks that they are over."""
    common = on_common_tasks(results, conditions, "area")
    means = {method: float(mean_over_tasks(x).value) for method, x in common.scores.items()}
    return dict(sorted(means.items(), key=lambda item: -item[1])), common.tasks


def _listed(means: dict[str, float]) -> str:
    return ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())


def figure(
    results: Results, conditions: list[Condition], weak: set[tuple[str, str]] | None = None
) -> Figure:
    """`weak` holds the pairs of task and agent to mark so."""
    drawn, places = by_method(conditions)
    for place, ladder in groupby(
        lambda condition: (condition.task, condition.method), conditions
    ).items():
        (panel, row, colour), condition = places[place], ladder[0]
        found = estimate([*normalised(results, ladder, "area"), float("nan")])
        panel.plot(found.mean, row, "o", color=colour, markersize=4.5)
        if found.count >= plots.LEAST_FOR_A_BAND:
            ends = found.mean - found.half_width, found.mean + found.half_width
            panel.hlines(row, *ends, color=colour, linewidth=5, alpha=0.35)
        task = titled(condition.task if len(ladder) > 1 else condition.place)
        mark = " (weak)" * ((condition.task, condition.agent) in (weak or ()))
        panel.set(title=f"{task}, {condition.agent.upper()}{mark}", xlabel="score")
    return drawn


def leaders(results: Results, conditions: list[Condition]) -> Iterator[str]:
    for agent, here in groupby(lambda condition: condition.agent, conditions).items():
        means, tasks = mean_scores(results, here)
        rows = {condition.method: condition for condition in here if condition.method in means}
        named = {
            BONUSES[x]: condition.method
            for x, condition in controls_among(list(rows.values())).items()
        }
        if best := [name for name in means if name not in named.values()][:3]:
            others = [f" With {kind} it is {means[name]:.2f}." for kind, name in named.items()]
            over = ", ".join(map(titled, tasks))
            start = f"Under {agent.upper()}, the best bonuses by mean score over {over} are"
            yield f"{start}: {_listed({name: means[name] for name in best})}.{''.join(others)}"


def beside_figure_4(results: Results, conditions: list[Condition]) -> Iterator[str]:
    """For a panel that repeats Figure 4's cells with other settings."""
    main = {(c.place, c.method): c for c in results.of_group("exploration") if c.runs}
    for agent, here in groupby(lambda condition: condition.agent, conditions).items():
        twins = [main.get((condition.place, condition.method)) for condition in here]
        there = [
            x
            for x, condition in zip(twins, here, strict=True)
            if x and x.config != condition.config
        ]
        if len(there) < len(here):
            continue
        ours, theirs = mean_scores(results, here)[0], mean_scores(results, there)[0]
        ranks = min(len({*means.values()}) for means in (ours, theirs))
        if ranks >= LEAST_RANKS and ours.keys() == theirs.keys():
            agreement = stats.spearmanr([*ours.values()], [theirs[name] for name in ours])[0]
            yield (
                f"Under {agent.upper()} the order here is {_listed(ours)}. With Figure 4's "
                f"settings it is {_listed(theirs)}. Spearman's rank correlation is {agreement:.2f}."
            )
