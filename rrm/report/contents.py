"""This module says which chapters a report has, and on which of its pages."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rrm.analysis.compared import Compared
from rrm.analysis.results import Results
from rrm.config.params import GROUPS
from rrm.config.registry import BUILT_IN
from rrm.records.hashing import digest, folder_name
from rrm.report import (
    ablations,
    about,
    across_tasks,
    against_published,
    bonuses,
    comparison,
    computed,
    counts,
    effects,
    exploration,
    explorer,
    findings,
    idea,
    ladders,
    memories,
    rankings,
    reasons,
    replays,
    stacking,
    threats,
    tuning,
    verdicts,
)
from rrm.report.document import Chapter
from rrm.report.selections import titled

Entry = tuple[str, str, Callable[[Chapter, Any], None]]  # an anchor, a title and a writer
FIRST_PAGE = "index"
PAGES: dict[str, list[Entry]] = {
    FIRST_PAGE: [
        ("against-published", "Against the published runs", against_published.write),
        ("findings", "What we found", findings.write),
        ("figure-4", "The paper's Figure 4", exploration.write_figure_4),
        ("effects", "Its claims, as effects", effects.write_figure_4s),
        ("idea", "The idea", idea.write),
        ("threats", "Threats to validity", threats.write),
    ],
    "explorer": [("explorer", "Explorer of curves", explorer.write)],
    "replays": [("replays", "Replays", replays.write)],
    "verdicts": [("verdicts", "Verdicts", verdicts.write)],
    "comparisons": [("comparisons", "Every comparison", effects.write_all)],
    "rankings": [
        ("rankings", "Rankings", rankings.write),
        ("across-tasks", "Across tasks", across_tasks.write),
    ],
    "ladders": [
        ("controls", "Controls", exploration.write_controls),
        ("scores", "Scores on each rung", ladders.write),
        ("returns", "Final returns", exploration.write_returns),
    ],
    "bonuses": [("bonuses", "What the bonuses do", bonuses.write)],
    "ablations": [("ablations", "Ablations", ablations.write)],
    "tuning": [("tuning", "Tuning", tuning.write)],
    "theory": [
        ("counts", "What to count: the paper's section 3", counts.write),
        ("memories", "Random memories: its section 4", memories.write),
    ],
    "stacking": [("stacking", "Adaptive Stacking: the poster", stacking.write)],
}
APPENDIX: list[Entry] = [
    ("methods", "The methods", idea.write_methods),
    ("tasks", "The tasks", about.tasks),
    ("departures", "Departures from the paper", about.departures),
    ("provenance", "Cost and provenance", about.provenance),
]
COMPARISON: list[Entry] = [
    ("verdicts", "Verdicts", comparison.verdicts),
    ("ranking", "Ranking", comparison.ranking),
    ("curves", "Learning curves", comparison.curves),
    ("paid", "What the bonus paid", reasons.paid),
    ("went", "Where the agent went", reasons.went),
    ("scores", "Scores on each task", ladders.write),
    ("settings", "What was compared", comparison.settings),
    ("provenance", "Cost and provenance of the runs trained here", about.provenance),
]


def _own(results: Results) -> list[Entry]:
    """Return a chapter for each group and computation that params.yaml adds."""
    entries: list[Entry] = []
    for group in dict.fromkeys(condition.group for condition in results.conditions):
        if group not in GROUPS:
            write = partial(ablations.write, group=group)
            entries.append((f"group-{group}", titled(group), write))
    for name in dict.fromkeys(item.name for item, _ in results.computations):
        if name not in BUILT_IN["computation"]:
            entries.append((f"computed-{name}", name, partial(computed.write, name=name)))
    return entries


def _page_name(anchor: str) -> str:
    """Each anchor gets a file of its own, even where capitals count for nothing."""
    name = folder_name(anchor).lower()
    return name if name == anchor else f"{name}-{digest(anchor)[:6]}"


def pages_of(results: Results) -> dict[str, list[Entry]]:
    if isinstance(results, Compared):
        return {FIRST_PAGE: COMPARISON}
    own = {_page_name(entry[0]): [entry] for entry in _own(results)}
    return PAGES | own | {"appendix": APPENDIX}
