"""Copies records into results/published/, and builds report/published/ from there."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from rrm.analysis.curves import coarse_curve
from rrm.analysis.published import Published
from rrm.planning.identity import Identities
from rrm.records import files, published
from rrm.records.computation import COMPUTATION_MANIFEST, read_computation
from rrm.records.plan import PlannedRun
from rrm.records.run import read_run


def store(root: Path, folder: Path) -> None:
    """What is published under other labels is copied from there, so it needs no retraining."""
    plan, held = published.read_index(root), published.holders(root)
    for item in (x for x in plan.computations if published.computation_folder(x) == folder):
        source = held.get(item.hash, root / item.directory)
        for name in (*read_computation(source)["files"], COMPUTATION_MANIFEST):
            files.write_bytes(root / folder / name, (source / name).read_bytes())
        published.retire_others(root, folder, COMPUTATION_MANIFEST)
    for condition in (
        condition
        for condition in plan.conditions
        if published.condition_folder(condition) == folder
    ):
        _store_condition(root, folder, condition, held)


def _store_condition(
    root: Path, folder: Path, condition: list[PlannedRun], held: dict[str, Path]
) -> None:
    read_condition, identities = cache(published.read_condition), Identities(root)
    found = (
        read_condition(held[run.hash])[run.config.seed]
        if run.hash in held
        else read_run(root / identities.directory(run.config, run.hash))
        for run in condition
    )
    runs = [
        replace(run, config=planned.config) for run, planned in zip(found, condition, strict=True)
    ]
    curves = pd.concat(coarse_curve(run).assign(seed=run.config.seed) for run in runs)
    counts = {name: "Int64" for name in ("seed", "step", "episodes") if name in curves}
    text = curves.astype(counts).to_csv(index=False, float_format="%.5g", lineterminator="\n")
    published.write_condition(root, folder, runs, text.encode())


def rebuild_report(root: Path, processes: int = 1) -> Path:
    from rrm.report.page import write_report

    write_report(Published(root), root / published.PUBLISHED_REPORT, processes)
    return root / published.PUBLISHED_REPORT / "index.html"
