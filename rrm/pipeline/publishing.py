"""Copies records into results/published/, and builds report/published/ from there."""

from pathlib import Path

import pandas as pd

from rrm.analysis.curves import coarse_curve
from rrm.analysis.published import Published
from rrm.records import files, published
from rrm.records.run import read_run
from rrm.records.study import STUDY_MANIFEST, read_study


def store_cell(folder: Path, directories: list[Path]) -> None:
    runs = [read_run(directory) for directory in directories]
    curves = pd.concat(coarse_curve(run).assign(seed=run.config.seed) for run in runs)
    counts = {name: "Int64" for name in ("seed", "step", "episodes") if name in curves}
    text = curves.astype(counts).to_csv(index=False, float_format="%.5g", lineterminator="\n")
    published.write_cell(folder, runs, text.encode())


def store_computation(folder: Path, source: Path) -> None:
    for name in (*read_study(source)["files"], STUDY_MANIFEST):
        files.write_bytes(folder / name, (source / name).read_bytes())
    published.retire_others(folder, STUDY_MANIFEST)


def rebuild_report(root: Path) -> Path:
    from rrm.report.page import write_report

    write_report(Published(root), root / published.PUBLISHED_REPORT)
    return root / published.PUBLISHED_REPORT / "index.html"
