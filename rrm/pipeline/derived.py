"""The summary and the report: outputs at stable paths, with a stamp that says what they are of."""

from pathlib import Path
from typing import Any

from rrm.config import params as params_file
from rrm.config.claims import load_claims
from rrm.config.grid import make_plan
from rrm.config.identity import digest
from rrm.config.plan import Plan
from rrm.config.sources import Sources
from rrm.pipeline.jobs import refuse_stale
from rrm.records import files

SUMMARY = Path("results/summary")
_TEMPLATES = Path(__file__).parents[1] / "report" / "templates"


def report_directory(plan: Plan) -> Path:
    return Path("report") / plan.scale


def stamps(root: Path, plan: Plan) -> tuple[Path, Path]:
    """The summary's and the report's stamps, named by the digest of their inputs and code."""
    inputs = [
        plan.scale,
        [(run.study, run.panel, run.hash) for run in plan.runs],
        [computation.hash for computation in plan.computations],
    ]
    sources = Sources(root)
    templates = [files.checksum(path) for path in sorted(_TEMPLATES.glob("*.*"))]
    summary = digest([inputs, sources.digest(["rrm.analysis.summary"])])
    rules = [load_claims(root).model_dump(mode="json"), plan.verdicts, plan.choices.dump()]
    report = digest([inputs, sources.digest(["rrm.report.page"]), templates, rules])
    return SUMMARY / "stamp" / summary, report_directory(plan) / ".stamp" / report


def remove_stamps(folder: Path) -> None:
    for stamp in folder.glob("*"):
        stamp.unlink()


def build(root: Path, selection: dict[str, Any], stamp: Path) -> None:
    from rrm.analysis.results import Results

    plan = make_plan(params_file.load(root / "params.yaml"), selection)
    summary_stamp, report_stamp = stamps(root, plan)
    is_summary = stamp.parent == summary_stamp.parent
    refuse_stale(stamp.name, (summary_stamp if is_summary else report_stamp).name)
    remove_stamps(root / stamp.parent)
    if is_summary:
        from rrm.analysis.summary import write_summary

        write_summary(Results(root, plan), root / SUMMARY)
    else:
        from rrm.report.page import write_report

        write_report(Results(root, plan), root / report_directory(plan))
    files.write_bytes(root / stamp, b"")
