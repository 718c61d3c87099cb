"""Loads all of a study's runs as one table."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from toolz import groupby

from rrm.analysis.placements import in_each_panel
from rrm.analysis.published import Published
from rrm.config import params as params_file
from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.planning.current_runs import Place, Places
from rrm.planning.recorded import RecordedIdentities
from rrm.records import published
from rrm.records.files import DamagedError
from rrm.records.plan import RUNS
from rrm.records.published import PUBLISHED
from rrm.records.run import Run, read_run, run_directories


def _whole_runs(folder: Path) -> Iterator[Run]:
    for directory in run_directories(folder / RUNS):
        try:
            yield read_run(directory)
        except DamagedError as error:
            warnings.warn(f"Left out: {error}", stacklevel=3)


def _places(params: params_file.Params, runs: list[Run]) -> dict[str, list[Place]]:
    """Return each run's places by its hash. A row that can't be resolved has no runs to place."""
    configs = {run.hash: run.config for run in runs}
    tasks = {config.env["name"] for config in configs.values()}
    places = Places(params, list(configs.values()), tasks.__contains__, lenient=True)
    return places.by_hash(configs, RecordedIdentities(params.root, runs))


def _labels(place: Place) -> tuple[str, str]:
    return place.config.task, place.config.method


def _about(run: Run, config: RunConfig, scales: str) -> dict[str, Any]:
    return config.flat() | {
        "hash": run.hash,
        "status": run.record["status"],
        "scales": scales,
        "directory": str(run.directory),
        "steps": run.record["steps"],
        "train_seconds": run.record["train_seconds"],
    }


def _of_study(folder: Path) -> Iterator[tuple[Run, dict[str, Any]]]:
    runs = list({run.hash: run for run in _whole_runs(folder)}.values())
    places = _places(params_file.nearest(folder), runs)
    for run in runs:
        by_labels = groupby(_labels, places[run.hash])
        if not by_labels:
            yield run, _about(run, run.config, "") | {"group": "", "panel": ""}
        for here in by_labels.values():
            scales = ",".join(dict.fromkeys(place.scale for place in here))
            first = here[0].condition
            about = _about(run, here[0].config.seeded(run.config.seed), scales)
            yield run, about | {"group": first.group, "panel": first.panel}


def _of_published(folder: Path) -> Iterator[tuple[Run, dict[str, Any]]]:
    study = next((x for x in folder.parents if (x / "params.yaml").exists()), folder)
    results = Published(study, folder)
    for placed in in_each_panel(results):
        labels = {key: x for key, x in placed.labels.items() if key != "scale"}
        about = _about(placed.run, placed.run.config, results.plan.scale)
        yield placed.run, about | labels | placed.measures


def load_results(root: str | os.PathLike[str] = ".", curves: bool = False) -> pd.DataFrame:
    """Return a row for each finished run of a study, or with `curves` for each point of each.

    Columns: task, method, seed, hash, status, `scales` (those of params.yaml that have the run;
    empty if it is stale), the first `group` and `panel` that have it, directory, every option
    (`agent.width`), and the scores. A run has the labels that params.yaml gives it today, and
    appears once for each method that is the same.
    Nothing is traced: where today's program is not known, the newest run with its settings counts.

    `root` may also be a published folder. "results/published" is the package's where the study has
    none. There a run has a row in each of its panels, which adds `varied`, `area` and the
    normalised measures.
    """
    folder = published.nearest(Path.cwd()) if Path(root) == PUBLISHED else Path(root).absolute()
    if (folder / "params.yaml").exists() or (folder / RUNS).exists():
        found = _of_study(folder)
    elif (folder / published.INDEX.name).exists():
        found = _of_published(folder)
    else:
        raise UserError(f"{folder} is no study: it has no params.yaml, runs or published index.")
    rows = [about | x for run, about in found for x in (run.curve() if curves else [run.final])]
    columns = ["task", "method", "seed", "hash", "status", "scales", "group", "panel", "directory"]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
