"""These chapters of a comparison's page seek the reason for its method's score."""

from rrm.analysis.compared import Compared
from rrm.analysis.results import Condition
from rrm.report import bonuses, plots, replays
from rrm.report.comparison import primary_conditions
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter
from rrm.report.selections import last_rungs

OF_EVERY_BONUS = ("bonus", "bonus_loss")


def _metrics(condition: Condition) -> list[str]:
    return list(dict.fromkeys(x for run in condition.runs for row in run.curve()[:1] for x in row))


def _having(conditions: list[Condition], metric: str) -> list[Condition]:
    return [condition for condition in conditions if metric in _metrics(condition)]


def _own_metrics(results: Compared) -> list[str]:
    """Return what its bonus logs, and whatever else only its own curves have."""
    ours = [x for x in results.conditions if x.method == results.method]
    theirs = {x for y in results.conditions if y.method != results.method for x in _metrics(y)}
    found = dict.fromkeys(metric for condition in ours for metric in _metrics(condition))
    return [x for x in found if x.startswith("bonus/") or x not in {*theirs, *OF_EVERY_BONUS}]


def paid(chapter: Chapter, results: Compared) -> None:
    conditions = last_rungs(primary_conditions(results))
    paying = _having(conditions, "bonus")
    if paying:
        # A bonus may be negative, which a logarithmic axis would hide.
        positive = all(row["bonus"] > 0 for x in paying for y in x.runs for row in y.curve())
        chapter.figure(
            curves_figure(results, paying, "bonus", "raw bonus", log=positive),
            "bonus",
            "Does the bonus fade as training goes on? This is its mean before it is centred and "
            "normalised, so only its course counts, and not its size.",
            paying,
        )
    for metric in _own_metrics(results):
        logging = _having(conditions, metric)
        caption = f"{metric}, which {results.method} logs itself. {plots.BANDS}"
        figure = curves_figure(results, logging, metric, metric)
        chapter.figure(figure, f"logged-{metric}", caption, logging)
    bonuses.payments(chapter, results, conditions, {x.method for x in conditions})


def went(chapter: Chapter, results: Compared) -> None:
    conditions = last_rungs(primary_conditions(results))
    for metric, label, question in (
        ("episode_coverage", "states in an episode", "How far does one episode get?"),
        ("coverage", "states ever visited", "How soon has it been everywhere?"),
    ):
        covered = _having(conditions, metric)
        if covered:
            figure = curves_figure(results, covered, metric, label)
            chapter.figure(figure, metric, f"{question} In the mazes a state is a place.", covered)
    bonuses.visits(chapter, results, conditions)
    for pictures in replays.movies(results).values():
        chapter.pictures(pictures)
