"""The first figure shows one task's curves while the other runs still train."""

from pathlib import Path
from tempfile import TemporaryDirectory

from rrm.analysis.results import Results
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter
from rrm.report.folder import install
from rrm.report.plots import use_report_style


def write_first_figure(results: Results, folder: Path) -> Path:
    use_report_style()
    conditions = results.conditions
    figure = curves_figure(results, conditions, "discounted_return", "discounted return")
    figure.set_size_inches(6, 3.6)
    seeds = min(condition.planned for condition in conditions)
    figure.suptitle(f"Seeds a method: {seeds}. Seeds differ widely, so this ranks nothing.", size=9)
    with TemporaryDirectory() as draft:
        Chapter(Path(draft), "", "", results.root).figure(figure, "curves", "", conditions)
        install(Path(draft), folder, results.root)
    return folder / "figures/curves.png"
