"""Copies records into results/published/, and builds report/published/ from there."""

from functools import cache
from pathlib import Path

import pandas as pd

from rrm.analysis.curves import coarse_curve
from rrm.analysis.published import Published
from rrm.records import files, published
from rrm.records.run import read_run
from rrm.records.study import STUDY_MANIFEST, read_study


def store_cell(root: Path, folder: Path) -> None:
    """A run that another panel has published is copied from there, so it needs no retraining."""
    plan = published.read_index(root)
    held, read_cell = published.holders(root, plan), cache(published.read_cell)
    runs = [
        read_cell(held[run.hash])[run.config.seed]
        if run.hash in held
        else read_run(root / run.directory)
        for run in next(cell for cell in plan.cells if published.cell_folder(cell) == folder)
    ]
    curves = pd.concat(coarse_curve(run).assign(seed=run.config.seed) for run in runs)
    counts = {name: "Int64" for name in ("seed", "step", "episodes") if name in curves}
    text = curves.astype(counts).to_csv(index=False, float_format="%.5g", lineterminator="\n")
    published.write_cell(root / folder, runs, text.encode())


def store_computation(folder: Path, source: Path) -> None:
    for name in (*read_study(source)["files"], STUDY_MANIFEST):
        files.write_bytes(folder / name, (source / name).read_bytes())
    published.retire_others(folder, STUDY_MANIFEST)


def rebuild_report(root: Path, processes: int = 1) -> Path:
    from rrm.report.page import write_report

    write_report(Published(root), root / published.PUBLISHED_REPORT, processes)
    return root / published.PUBLISHED_REPORT / "index.html"
