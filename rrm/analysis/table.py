"""All of a study's runs as one table."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from toolz import groupby

from rrm.analysis.placements import placements
from rrm.analysis.published import Published
from rrm.config import params as params_file
from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.planning.currency import Currency, Place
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
    """By hash. Where today's code has made no run, the newest of release 0.1 stands in."""
    currency = Currency(params, [run.config for run in runs])
    places = currency.by_identity({run.hash: run.config for run in runs if run.fingerprint})
    taken = {(id(x), run.config.seed) for run in runs for x in places.get(run.hash, [])}
    for run in sorted(runs, key=lambda run: -run.record["finished"]):
        if not run.fingerprint:
            labels, seed = (run.config.task, run.config.method), run.config.seed
            alike = currency.by_settings(run.config)
            own = (x for x in alike if (x[1].config.task, x[1].config.method) == labels)
            places[run.hash] = [place for place in own if (id(place), seed) not in taken]
            taken |= {(id(place), seed) for place in places[run.hash]}
    return places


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
    places = _places(params_file.load(folder / "params.yaml"), runs)
    for run in runs:
        by_labels = groupby(lambda x: (x[1].config.task, x[1].config.method), places[run.hash])
        for here in by_labels.values() or [[]]:
            config = here[0][1].config.seeded(run.config.seed) if here else run.config
            yield run, _about(run, config, ",".join(dict.fromkeys(scale for scale, _ in here)))


def _of_published(folder: Path) -> Iterator[tuple[Run, dict[str, Any]]]:
    study = next((x for x in folder.parents if (x / "params.yaml").exists()), folder)
    results = Published(study, folder)
    for placed in placements(results):
        labels = {key: x for key, x in placed.labels.items() if key != "scale"}
        about = _about(placed.run, placed.run.config, results.plan.scale)
        yield placed.run, about | labels | placed.measures


def load_results(root: str | os.PathLike[str] = ".", curves: bool = False) -> pd.DataFrame:
    """Every finished run of a study, a row each; with `curves`, a row for each point of each.

    Columns: task, method, seed, hash, status, `scales` (those of params.yaml that have the run;
    empty if it is stale), directory, every option (`agent.width`), and the scores. A run has the
    labels that params.yaml gives it today, and appears once for each method that is the same.

    `root` may also be a published folder. "results/published" is the package's where the study has
    none. Its rows add `group`, `panel`, `varied`, `area` and the normalised measures.
    """
    folder = published.nearest(Path.cwd()) if Path(root) == PUBLISHED else Path(root).absolute()
    if (folder / "params.yaml").exists():
        found = _of_study(folder)
    elif (folder / published.INDEX.name).exists():
        found = _of_published(folder)
    else:
        raise UserError(f"{folder} is no study: it has no params.yaml, nor a published index.json.")
    rows = [about | x for run, about in found for x in (run.curve() if curves else [run.final])]
    columns = ["task", "method", "seed", "hash", "status", "scales", "directory"]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
