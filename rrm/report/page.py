"""The report is one page that works offline, with its figures and tables as files."""

import base64
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from rrm.analysis.compared import Compared
from rrm.analysis.pairwise import VERDICTS
from rrm.analysis.published import Published
from rrm.analysis.results import Results
from rrm.analysis.rules import OUTCOMES
from rrm.config.params import GROUPS
from rrm.config.registry import BUILT_IN
from rrm.records import files
from rrm.records.plan import run_directory
from rrm.report import (
    ablations,
    about,
    across_tasks,
    against_published,
    bonuses,
    comparison,
    computed,
    counts,
    exploration,
    findings,
    idea,
    ladders,
    memories,
    reasons,
    stacking,
    tuning,
    verdicts,
)
from rrm.report.document import Chapter
from rrm.report.folder import install
from rrm.report.markdown import escape_markdown
from rrm.report.plots import use_report_style

Entry = tuple[str, str, Callable[[Chapter, Any], None]]  # an anchor, a title and a writer
FINDINGS: list[Entry] = [
    ("against-published", "Against the published runs", against_published.write),
    ("idea", "The idea", idea.write),
    ("findings", "Findings", findings.write),
    ("methods", "The methods", idea.write_methods),
    ("verdicts", "Verdicts", verdicts.write),
    ("exploration", "Exploration: the paper's Figure 4", exploration.write),
    ("scores", "Scores on each task", ladders.write),
    ("across-tasks", "Across tasks", across_tasks.write),
    ("bonuses", "What the bonuses do", bonuses.write),
    ("ablations", "Ablations", ablations.write),
    ("tuning", "Tuning", tuning.write),
    ("counts", "What to count: the paper's section 3", counts.write),
    ("memories", "Random memories: its section 4", memories.write),
    ("stacking", "Adaptive Stacking: the poster", stacking.write),
]
APPENDICES: list[Entry] = [
    ("comparisons", "Every comparison", verdicts.write_comparisons),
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
# A worker is sent the results once, since sending thousands of runs takes seconds.
_worker_results: list[Results] = []


def _own(results: Results) -> list[Entry]:
    """Return a chapter for each group and computation that params.yaml adds."""
    entries: list[Entry] = []
    for group in dict.fromkeys(condition.group for condition in results.conditions):
        if group not in GROUPS:
            entries.append((f"group-{group}", group, partial(ablations.write, group=group)))
    for name in dict.fromkeys(item.name for item, _ in results.computations):
        if name not in BUILT_IN["computation"]:
            entries.append((f"computed-{name}", name, partial(computed.write, name=name)))
    return entries


def _chapter(results: Results, folder: Path, entry: Entry) -> Chapter:
    use_report_style()
    anchor, title, write = entry
    chapter = Chapter(folder, anchor, title, results.root)
    write(chapter, results)
    return chapter


def _chapter_in_worker(folder: Path, entry: Entry) -> Chapter:
    return _chapter(_worker_results[0], folder, entry)


def _start_worker(results: Results) -> None:
    _worker_results[:] = [results]


def _chapters(results: Results, folder: Path, processes: int) -> list[Chapter]:
    entries = COMPARISON if isinstance(results, Compared) else FINDINGS + _own(results) + APPENDICES
    if processes == 1:
        return [_chapter(results, folder, entry) for entry in entries]
    with ProcessPoolExecutor(processes, get_context("spawn"), _start_worker, (results,)) as pool:
        return list(pool.map(partial(_chapter_in_worker, folder), entries))


def write_report(results: Results, folder: Path) -> None:
    """The folder stays as it is until the new report is whole."""
    # More would only wait for the longest chapter, and a small report for their start.
    processes = min(os.cpu_count() or 1, 4) if len(results.conditions) > 40 else 1
    with TemporaryDirectory() as draft:
        _write_draft(results, Path(draft), processes)
        install(Path(draft), folder, results.root)


def _write_draft(results: Results, folder: Path, processes: int) -> None:
    """A published report also gets a Markdown page, and links its images to stay small in git."""
    chapters = [chapter for chapter in _chapters(results, folder, processes) if chapter.blocks]
    published = isinstance(results, Published)

    def image(name: str) -> str:
        path = f"figures/{name}"
        if published:
            return quote(path)
        content = base64.b64encode((folder / path).read_bytes()).decode()
        return f"data:image/{name.rpartition('.')[2]};base64,{content}"

    templates = Environment(
        loader=PackageLoader("rrm.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["md"] = escape_markdown
    notes = comparison.notes(results) if isinstance(results, Compared) else about.notes(results)
    contents = {
        "scale": results.plan.scale,
        "published": published,
        "compared_method": results.method if isinstance(results, Compared) else None,
        "notes": notes,
        "chapters": chapters,
        "image": image,
        "outcomes": [*OUTCOMES, *VERDICTS.values()],
        "missing": results.missing,
        "diverged": [
            (run_directory(run.config, run.hash), run.record["steps"])
            for run in results.runs.values()
            if run.diverged
        ],
    }
    pages = {"page.html": "index.html"}
    if published:
        pages["page.md"] = "README.md"
    for template, name in pages.items():
        files.write_bytes(folder / name, templates.get_template(template).render(contents).encode())
