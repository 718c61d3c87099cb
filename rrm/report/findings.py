"""The results in one figure and a few sentences, all of them computed."""

from collections import Counter
from collections.abc import Iterator

from matplotlib.figure import Figure

from rrm.analysis.aggregates import mean_over_tasks
from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.controls import ORACLE, PLACEBO, PLAIN, controls, controls_among
from rrm.analysis.measures import normalised
from rrm.analysis.results import Cell, Results
from rrm.analysis.rules import CONTRADICTED, INCONCLUSIVE, NO_EFFECT, NOT_JUDGED, SUPPORTED
from rrm.analysis.statistics import estimate
from rrm.analysis.verdicts import judge
from rrm.planning.grouping import grouped
from rrm.report import plots
from rrm.report.document import Chapter
from rrm.report.exploration import by_method, titled

ABOUT = {"paper": "the paper's claims", "poster": "the poster's claims"}
BONUSES = {PLAIN: "no bonus", PLACEBO: "the placebo's", ORACLE: "the oracle's"}
PHRASES = {
    SUPPORTED: "supported",
    CONTRADICTED: "contradicted",
    NO_EFFECT: "refuted as having no effect",
    INCONCLUSIVE: "inconclusive",
}


def _figure(results: Results, cells: list[Cell]) -> Figure:
    figure, places = by_method(cells)
    weak = {(x.task, x.agent) for x in controls(results) if not x.passed}
    for place, ladder in grouped(cells, lambda cell: (cell.task, cell.method)).items():
        (panel, row, colour), cell = places[place], ladder[0]
        found = estimate([*normalised(results, ladder, "area"), float("nan")])
        panel.plot(found.mean, row, "o", color=colour, markersize=4.5)
        if found.count >= plots.LEAST_FOR_A_BAND:
            ends = found.mean - found.half_width, found.mean + found.half_width
            panel.hlines(row, *ends, color=colour, linewidth=5, alpha=0.35)
        mark = " (weak)" * ((cell.task, cell.agent) in weak)
        panel.set(title=f"{titled(cell.task)}, {cell.agent.upper()}{mark}", xlabel="score")
    return figure


def _placebo_leads(results: Results, cells: list[Cell]) -> Iterator[str]:
    """Where noise beats the plain agent, so may a bonus that explores no better."""
    leads = []
    for (task, agent), here in grouped(cells, lambda cell: (cell.task, cell.agent)).items():
        names = [cell.method for kind, cell in controls_among(here).items() if kind != ORACLE]
        pair = [cell for name in names for cell in here if cell.method == name]
        scores = on_common_tasks(results, pair, "area").scores if len(names) == 2 else {}
        means = [float(mean_over_tasks(x).value) for x in scores.values()]
        if len(means) == 2 and (lead := means[1] - means[0]) >= results.claims.margin:
            leads.append(f"by {lead:.2f} on {titled(task)} under {agent.upper()}")
    if leads:
        yield (
            f"A placebo that pays noise leads the plain agent {', and '.join(leads)}. There, a "
            "bonus's lead may also come from luck in tuning or in seeds, and not from exploring."
        )


def _rankings(results: Results, cells: list[Cell]) -> Iterator[str]:
    for agent, here in grouped(cells, lambda cell: cell.agent).items():
        common = on_common_tasks(results, here, "area")
        means = {method: float(mean_over_tasks(x).value) for method, x in common.scores.items()}
        rows = {cell.method: cell for cell in here if cell.method in means}
        named = {BONUSES[x]: cell.method for x, cell in controls_among(list(rows.values())).items()}
        bonuses = [name for name in rows if name not in named.values()]
        if best := sorted(bonuses, key=lambda name: -means[name])[:3]:
            leaders = ", ".join(f"{name} {means[name]:.2f}" for name in best)
            others = [f" With {kind} it is {means[name]:.2f}." for kind, name in named.items()]
            tasks = ", ".join(map(titled, common.tasks))
            start = f"Under {agent.upper()}, the best bonuses by mean score over {tasks} are"
            yield f"{start}: {leaders}.{''.join(others)}"


def _tallies(results: Results) -> Iterator[str]:
    judged = (verdict for verdict in judge(results) if verdict.finding.outcome != NOT_JUDGED)
    for source, verdicts in grouped(judged, lambda verdict: verdict.claim.source).items():
        tally = Counter(verdict.finding.outcome for verdict in verdicts)
        parts = ", ".join(f"{tally[x]} {phrase}" for x, phrase in PHRASES.items() if tally[x])
        yield f"Verdicts on {ABOUT.get(source, f'the claims marked “{source}”')}: {parts}."


def write(chapter: Chapter, results: Results) -> None:
    cells = [cell for cell in results.of_group("exploration") if cell.runs]
    lines = [*_rankings(results, cells), *_placebo_leads(results, cells), *_tallies(results)]
    if found := controls(results):
        passed = sum(control.passed for control in found)
        lines.append(
            f"{passed} of {len(found)} pairs of task and agent can tell methods apart."
            + " In the weak ones, even the oracle doesn't clearly lead." * (passed < len(found))
        )
    if cells:
        chapter.figure(
            _figure(results, cells),
            "findings",
            "Which bonus helps where? A score is the mean return over training and over a task's "
            "rungs of hardness, from 0 for a random policy to 1 for the best, or else between "
            "the task's bounds in claims.yaml. Bars are 95% intervals, given from "
            f"{plots.LEAST_FOR_A_BAND} seeds.",
            cells,
        )
    if lines:
        chapter.bullets(lines)
