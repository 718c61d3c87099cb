"""The summary and the report have stable paths, and a stamp that says what they are of."""

from dataclasses import replace
from pathlib import Path

from rrm.config.claims import load_claims
from rrm.config.params import template_dir
from rrm.records import files
from rrm.records.hashing import HASH_LENGTH, digest
from rrm.records.plan import ComparisonPlan, Plan
from rrm.records.published import INDEX

SUMMARY = Path("results/summary")


def report_page(plan: Plan) -> Path:
    return Path("report") / plan.report_name / "index.html"


def _code(package: str) -> list[str]:
    found = sorted((Path(__file__).parents[1] / package).rglob("*.*"))
    return [files.checksum(path) for path in found if path.suffix in (".py", ".html", ".md")]


def _baseline_indexes(comparison: ComparisonPlan) -> list[str]:
    return [files.checksum(Path(x.folder, INDEX.name)) for x in comparison.published.values()]


def stamps(root: Path, plan: Plan) -> tuple[Path, Path]:
    """Return the summary's and the report's stamps, named by the digest of their inputs and code.

    `plan` has the first stage's seeds, from which the claims and the records decide all others.
    """
    records = [(run.condition, run.hash) for run in plan.runs]
    records += [(item.label, item.hash) for item in plan.computations]
    claims = load_claims(root).model_dump()
    seeds = (
        [plan.seed_schedules, plan.extra_runs, plan.verdicts, claims] if plan.seed_schedules else []
    )
    summary = digest([plan.scale, records, seeds, _code("records"), _code("analysis")])
    shown = [plan.verdicts, plan.choices.model_dump(), plan.outdated_choices, plan.questions]
    baselines = plan.comparison and [plan.comparison, _baseline_indexes(plan.comparison)]
    package = [files.checksum(x) for x in template_dir().glob(str(INDEX))]  # short runs meet these
    report = digest([summary, _code("report"), claims, shown, baselines, package])
    return SUMMARY / "stamp" / summary, report_page(plan).parent / ".stamp" / report


def _checksums(stamp: Path) -> bytes:
    """List those of the outputs beside the stamp's folder, and in their own folders."""
    folder = stamp.parents[1]
    paths = sorted(x for x in folder.rglob("*") if x.is_file() and x.parent != stamp.parent)
    return "".join(f"{files.checksum(x)} {x.relative_to(folder)}\n" for x in paths).encode()


def write_stamp(stamp: Path) -> None:
    files.write_bytes(stamp, _checksums(stamp))


def is_whole(stamp: Path) -> bool:
    """Return whether every file is as it was written. Files that were added don't matter."""
    written = stamp.read_bytes().splitlines() if stamp.exists() else []
    return bool(written) and set(written) <= set(_checksums(stamp).splitlines())


def remove_stamps(folder: Path) -> None:
    for stamp in folder.glob("[0-9a-f]" * HASH_LENGTH):
        stamp.unlink()


def write_summary(root: Path, plan: Plan) -> None:
    from rrm.analysis import results, summary

    summary.write_summary(results.Results(root, plan), root / SUMMARY)


def write_first_figure(root: Path, plan: Plan) -> Path:
    from rrm.analysis.results import Results
    from rrm.report import first_figure

    results = Results(root, replace(plan, runs=plan.first_figure))
    return first_figure.write_first_figure(results, root / report_page(plan).parent / "first")


def write_report(root: Path, plan: Plan) -> None:
    from rrm.analysis.compared import Compared
    from rrm.analysis.results import Results
    from rrm.report import page

    results = Compared(root, plan) if plan.comparison else Results(root, plan)
    folder = root / report_page(plan).parent
    with files.naming(folder):
        page.write_report(results, folder)
