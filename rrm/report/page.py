"""The report is a few pages that work offline, with their figures and tables as files."""

import base64
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from rrm.analysis.compared import Compared
from rrm.analysis.pairwise import VERDICTS
from rrm.analysis.published import Published
from rrm.analysis.results import Results
from rrm.analysis.rules import OUTCOMES
from rrm.records import files
from rrm.records.plan import run_directory
from rrm.report import about, comparison
from rrm.report.contents import FIRST_PAGE, Entry, pages_of
from rrm.report.document import CHART_SCRIPT, Chapter
from rrm.report.folder import install
from rrm.report.markdown import escape_markdown
from rrm.report.plots import use_report_style

PAPER = "https://openreview.net/forum?id=t5Vps9w3yD"
POSTER = "https://scholar.google.com/scholar?q=%22Finding+the+FrameStack%22"
# A worker is sent the results once, since sending thousands of runs takes seconds.
_worker_results: list[Results] = []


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


def _chapters(
    results: Results, folder: Path, entries: list[Entry], processes: int
) -> list[Chapter]:
    if processes == 1:
        return [_chapter(results, folder, entry) for entry in entries]
    with ProcessPoolExecutor(processes, get_context("spawn"), _start_worker, (results,)) as pool:
        return list(pool.map(partial(_chapter_in_worker, folder), entries))


def _pages(results: Results, folder: Path, processes: int) -> dict[str, list[Chapter]]:
    """Write the chapters, and return by page those that have something to say."""
    planned = pages_of(results)
    # The later chapters take longest, and one that starts last leaves the other workers idle.
    entries = [entry for page in planned.values() for entry in page][::-1]
    written = {x.anchor: x for x in _chapters(results, folder, entries, processes) if x.blocks}
    pages = {k: [written[x] for x, *_ in page if x in written] for k, page in planned.items()}
    return {name: page for name, page in pages.items() if page or name == FIRST_PAGE}


def write_report(results: Results, folder: Path) -> None:
    """The folder stays as it is until the new report is whole."""
    # More would only wait for the longest chapter, and a small report for their start.
    processes = min(os.cpu_count() or 1, 4) if len(results.conditions) > 40 else 1
    with TemporaryDirectory() as draft:
        _write_draft(results, Path(draft), processes)
        install(Path(draft), folder, results.root)


def _write_draft(results: Results, folder: Path, processes: int) -> None:
    """A published report is also written as Markdown. A single page holds its own images."""
    pages = _pages(results, folder, processes)
    published = isinstance(results, Published)

    def image(name: str) -> str:
        path = f"figures/{name}"
        if len(pages) > 1 or published:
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
    notes = comparison.notes(results) if isinstance(results, Compared) else about.extent(results)
    contents = {
        "scale": results.plan.scale,
        "published": published,
        "compared_method": results.method if isinstance(results, Compared) else None,
        "notes": notes,
        "pages": pages,
        "chart_script": CHART_SCRIPT,
        "links": {"paper": PAPER, "poster": POSTER},
        "image": image,
        "outcomes": [*OUTCOMES, *VERDICTS.values()],
        "missing": results.missing,
        "diverged": [
            (run_directory(run.config, run.hash), run.record["steps"])
            for run in results.runs.values()
            if run.diverged
        ],
    }
    for suffix in ("html", "md") if published else ("html",):
        names = {page: f"{page}.{suffix}" for page in pages}
        if suffix == "md":
            names[FIRST_PAGE] = "README.md"  # which a repository's site shows for the folder
        template = templates.get_template(f"page.{suffix}")
        for page, name in names.items():
            text = template.render(contents, page=page, first=page == FIRST_PAGE, files=names)
            files.write_bytes(folder / name, text.encode())
