"""Assembles the report: one page that works offline, with its figures and tables as files."""

import shutil
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rrm.analysis.results import Results
from rrm.records import files
from rrm.report import about, counts, exploration, memories, stacking
from rrm.report.document import Chapter

CHAPTERS = (
    ("exploration", "Exploration: the paper's Figure 4", exploration.write),
    ("counts", "What to count: its section 3", counts.write),
    ("memories", "Random memories: its section 4", memories.write),
    ("stacking", "Adaptive Stacking: the poster", stacking.write),
    ("tasks", "The tasks", about.tasks),
    ("departures", "Departures from the paper", about.departures),
    ("provenance", "Cost and provenance", about.provenance),
)


def write_report(results: Results, folder: Path) -> None:
    for old in ("figures", "tables"):
        shutil.rmtree(folder / old, ignore_errors=True)
    chapters = []
    for anchor, title, write in CHAPTERS:
        chapter = Chapter(folder, anchor, title)
        write(chapter, results)
        if chapter.blocks:
            chapters.append(chapter)
    templates = Environment(
        loader=PackageLoader("rrm.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("page.html").render(
        scale=results.plan.scale,
        chapters=chapters,
        finished=len(results.runs),
        planned=len(results.plan.distinct_runs),
        seeds=sorted({cell.planned for cell in results.cells}),
        missing=results.missing,
        diverged=[
            (run.directory.relative_to(results.root), run.record["steps"])
            for run in results.runs.values()
            if run.diverged
        ],
    )
    files.write_bytes(folder / "index.html", page.encode())
