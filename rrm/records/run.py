"""A finished run: run.json, curve.csv and weights.npz."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.records import files

MANIFEST, CURVE, WEIGHTS = "run.json", "curve.csv", "weights.npz"
SCORES = ("return", "discounted_return", "reward_per_step")  # every run's `final` has these
FIRST_REWARD = "steps_to_first_reward"  # in `final`, and empty if there never was one
Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Run:
    directory: Path
    record: dict[str, Any]  # run.json
    config: RunConfig

    def __fspath__(self) -> str:
        return str(self.directory)

    @property
    def hash(self) -> str:
        return self.record["hash"]

    @property
    def fingerprint(self) -> str | None:
        """Of its program. Release 0.1 wrote none: its hashes came from the text of its source."""
        return self.record.get("fingerprint")

    @property
    def credits_beginnings(self) -> bool:
        """Whether its curve counts an episode where it began. Release 0.1's do where it ended."""
        return FIRST_REWARD in self.record["final"]

    @property
    def diverged(self) -> bool:
        return self.record["status"] == "diverged"

    @property
    def final(self) -> dict[str, float]:
        """Means over the last tenth of training. NaN where no episode ended in it."""
        return {
            k: math.nan if value is None else value for k, value in self.record["final"].items()
        }

    def curve(self) -> Curve:
        return read_curve(self.directory / CURVE)

    def weights(self) -> dict[str, np.ndarray]:
        return files.read_arrays(self.directory / WEIGHTS)


def read_curve(path: Path) -> Curve:
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        return [{name: float(cell or "nan") for name, cell in row.items()} for row in rows]


def curve_bytes(curve: Curve) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(curve[0] if curve else ["step"])
    writer.writerows(map(_cell, row.values()) for row in curve)
    return text.getvalue().encode()


def write_run(
    directory: Path, record: Mapping[str, Any], curve: bytes, weights: Mapping[str, Any]
) -> None:
    files.write_bytes(directory / CURVE, curve)
    files.write_arrays(directory / WEIGHTS, weights)
    files.write_manifest(directory / MANIFEST, record, [CURVE, WEIGHTS])


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if math.isnan(value) else f"{value:.7g}"


def read_run(directory: Path) -> Run:
    if not (directory / MANIFEST).is_file():
        raise UserError(f"{directory} is no run directory: it has no {MANIFEST}.")
    record = files.read_manifest(directory / MANIFEST)
    try:
        if not {"hash", "status", "steps", "final", "provenance"} <= record.keys():
            raise KeyError
        return Run(directory, record, RunConfig.model_validate(record["config"]))
    except (KeyError, ValueError):
        raise files.DamagedError(f"{directory / MANIFEST} is incomplete") from None


def run_directories(runs_folder: Path) -> Iterator[Path]:
    return (manifest.parent for manifest in sorted(runs_folder.glob(f"*/*/*/{MANIFEST}")))
