"""The summary and the report: outputs at stable paths, with a stamp that says what they are of."""

from pathlib import Path

from rrm.config.claims import load_claims
from rrm.planning.hashing import digest
from rrm.planning.plan import Plan
from rrm.records import files

SUMMARY = Path("results/summary")


def report_page(plan: Plan) -> Path:
    return Path("report") / plan.scale / "index.html"


def outputs(plan: Plan) -> list[Path]:
    return [report_page(plan), SUMMARY / "metrics.json", SUMMARY / "curves.csv"]


def _code(package: str) -> list[str]:
    found = sorted((Path(__file__).parents[1] / package).rglob("*.*"))
    return [files.checksum(path) for path in found if path.suffix in (".py", ".html", ".md")]


def stamps(root: Path, plan: Plan) -> tuple[Path, Path]:
    """The summary's and the report's stamps, named by the digest of their inputs and code."""
    records = [(run.cell, run.hash) for run in plan.runs]
    records += [(item.label, item.hash) for item in plan.computations]
    summary = digest([plan.scale, records, _code("analysis")])
    rules = [
        load_claims(root).model_dump(),
        plan.verdicts,
        plan.choices.model_dump(),
        plan.questions,
        plan.looks,
    ]
    report = digest([summary, _code("report"), rules])
    return SUMMARY / "stamp" / summary, report_page(plan).parent / ".stamp" / report


def remove_stamps(folder: Path) -> None:
    for stamp in folder.glob("*"):
        stamp.unlink()


def write_summary(root: Path, plan: Plan) -> None:
    from rrm.analysis import results, summary

    summary.write_summary(results.Results(root, plan), root / SUMMARY)


def write_report(root: Path, plan: Plan) -> None:
    from rrm.analysis.results import Results
    from rrm.report import page

    page.write_report(Results(root, plan), root / report_page(plan).parent)
