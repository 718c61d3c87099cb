"""Copies records into results/published/, and builds report/published/ from there."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from rrm.analysis.curves import coarse_curve
from rrm.analysis.published import Published
from rrm.records import files, published
from rrm.records.computation import COMPUTATION_MANIFEST, read_computation
from rrm.records.plan import Plan, PlannedRun
from rrm.records.run import read_run


def store(root: Path, plan: Plan, folder: Path) -> None:
    """Publish the condition or the computation of a plan that has this folder.

    What is published under other labels is copied from there, so it needs no retraining.
    """
    holders = published.holders(root)
    for item in plan.computations:
        if published.computation_folder(item) == folder:
            source = holders.get(item.hash, root / item.directory)
            for name in (*read_computation(source)["files"], COMPUTATION_MANIFEST):
                files.write_bytes(root / folder / name, (source / name).read_bytes())
            published.retire_others(root, folder, COMPUTATION_MANIFEST)
    for condition in plan.conditions:
        if published.condition_folder(condition) == folder:
            _store_condition(root, folder, condition, holders)


def _store_condition(
    root: Path, folder: Path, condition: list[PlannedRun], holders: dict[str, Path]
) -> None:
    read_condition, runs = cache(published.read_condition), []
    for planned in condition:
        if planned.hash in holders:
            run = read_condition(holders[planned.hash])[planned.config.seed]
        else:
            run = read_run(root / planned.directory)
        runs.append(replace(run, config=planned.config).of_task(planned.identity.task_digest))
    curves = pd.concat(coarse_curve(run).assign(seed=run.config.seed) for run in runs)
    counts = {name: "Int64" for name in ("seed", "step", "episodes") if name in curves}
    text = curves.astype(counts).to_csv(index=False, float_format="%.5g", lineterminator="\n")
    published.write_condition(root, folder, runs, text.encode())


def rebuild_report(root: Path) -> Path:
    from rrm.report.page import write_report  # late: storing needs no Matplotlib

    results = Published(root)
    with files.naming(root / published.PUBLISHED_REPORT):
        write_report(results, root / published.PUBLISHED_REPORT)
    return root / published.PUBLISHED_REPORT / "index.html"
