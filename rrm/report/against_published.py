"""This chapter sets short runs beside the same stretch of the published ones."""

import numpy as np
import pandas as pd

from rrm.analysis.curves import BINS, binned
from rrm.analysis.measures import bounds_of
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.config.params import EXPLORATION, template_dir
from rrm.records import published
from rrm.records.plan import PlannedRun
from rrm.records.run import Run
from rrm.report import plots
from rrm.report.curves import by_method
from rrm.report.document import Chapter, Source
from rrm.report.selections import last_rungs, titled

METRIC = "discounted_return"


def _area_until(run: Run, steps: int) -> float:
    scores = binned(run, METRIC)
    widths = np.diff(np.minimum(scores.index, steps), prepend=0)
    return float(np.average(scores.bfill(), weights=widths))


def _published_so_far(planned: list[PlannedRun]) -> list[Run]:
    wanted, hashes = template_dir() / published.condition_folder(planned), {x.hash for x in planned}
    folder = next(published.versions(wanted, published.CONDITION_MANIFEST), None)
    return [run for run in published.read_condition(folder) if run.hash in hashes] if folder else []


def _published_seeds(results: Results) -> list[tuple[Condition, list[Run]]]:
    """Pair each condition with the published runs of its method, on the very same task."""
    package = template_dir()
    if not (package / published.INDEX).exists():
        return []
    index = published.read_index(package)
    if index.scale == results.plan.scale:
        return []
    by_task = {
        (runs[0].identity.task_digest, runs[0].config.method): runs
        for runs in index.conditions
        if runs[0].group == EXPLORATION
    }
    pairs = []
    for condition in last_rungs(results.of_group(EXPLORATION)):
        planned = by_task.get((condition.task_digest, condition.method))
        runs = _published_so_far(planned) if planned else []
        if not (runs and len(normalised(results, [condition], "area"))):
            continue
        # A published curve says nothing of a part of its first stretch.
        if runs[0].config.steps / BINS <= condition.config.steps <= runs[0].config.steps:
            pairs.append((condition, runs))
    return pairs


def write(chapter: Chapter, results: Results) -> None:
    pairs = _published_seeds(results)
    if not pairs:
        return
    conditions = [condition for condition, _ in pairs]
    figure, places = by_method(conditions)
    rows = []
    for condition, runs in pairs:
        bounds = bounds_of(results, condition)
        assert bounds is not None
        ours = normalised(results, [condition], "area")
        areas = pd.Series([_area_until(run, condition.config.steps) for run in runs]).dropna()
        theirs = bounds.normalise(areas)
        ax, row, colour = places[condition.task, condition.method]
        ax.plot(theirs, [row] * len(theirs), "|", color=plots.GREY, markersize=7)
        ax.plot(ours, [row] * len(ours), "o", color=colour, markersize=4.5)
        ax.set(title=f"{titled(condition.place)}, {condition.agent.upper()}", xlabel="score")
        labels = {"task": condition.place, "method": condition.method}
        spread = {"least": theirs.min(), "most": theirs.max(), "published seeds": len(theirs)}
        rows += [labels | {"steps": condition.config.steps, "score": x} | spread for x in ours]
    table = pd.DataFrame(rows)
    within = table["score"].between(table["least"], table["most"]).sum()
    # One more seed is the least or the most of n + 1 with a chance of 2 / (n + 1).
    expected = (1 - 2 / (table["published seeds"] + 1)).sum()
    chapter.text(
        f"{within} of these {len(table)} runs score within the range of the published seeds over "
        f"the same steps. Of as many further published seeds, about {expected:.0f} would. A short "
        "run goes through its schedules sooner, so it is not quite the start of a long one. "
        f"The verdicts are in {published.PUBLISHED_REPORT}, which rests on more and longer runs. "
        "A run that is shorter than a published curve's first point is left out."
    )
    caption = (
        "Do these runs agree with the published ones? Dots are these runs, and grey marks the "
        "published seeds. A score is the mean over these runs' steps, from 0 for a random policy "
        "to 1 for the best."
    )
    sources: list[Source] = [*conditions, *(runs[0].directory for _, runs in pairs)]
    chapter.figure(figure, "against-published", caption, sources)
    chapter.table(table, "against-published", "Each run's score.", folded=True)
