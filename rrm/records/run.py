"""A finished run is a folder with run.json, curve.csv and weights.npz."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.records import files
from rrm.upgrades.records import upgrade_run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MANIFEST, CURVE, WEIGHTS = "run.json", "curve.csv", "weights.npz"
SCORES = ("return", "discounted_return", "reward_per_step")  # every run's `final` has these
FIRST_REWARD = "steps_to_first_reward"  # in `final`, and empty if there never was one
_REQUIRED = {
    "hash",
    "status",
    "steps",
    "final",
    "provenance",
    "fingerprint",
    "task_digest",
    "episodes_counted_at",
}
Curve = list[dict[str, float]]
_VIEWS = "rrm.report.run_views"  # found by name, since it needs JAX, and records don't


@dataclass(frozen=True)
class Run:
    directory: Path
    record: dict[str, Any]  # run.json
    config: RunConfig
    # By metric, what it scores once it has diverged. Only its plan's results know them.
    random_scores: Mapping[str, float] = field(default_factory=dict, kw_only=True)

    def __repr__(self) -> str:
        config = self.config
        return f"<Run {self.hash}: {config.method} on {config.place}, seed {config.seed}>"

    def _repr_html_(self) -> str:
        return resolve_name(_VIEWS).as_html(self)

    def __fspath__(self) -> str:
        return str(self.directory)

    @property
    def hash(self) -> str:
        return self.record["hash"]

    @property
    def fingerprint(self) -> str | None:
        """This names its program. It is None where its hash came from the text of its source."""
        return self.record["fingerprint"]

    @property
    def task_digest(self) -> str | None:
        """This names its task's behaviour, if that is known."""
        return self.record["task_digest"]

    @property
    def credits_beginnings(self) -> bool:
        """This says whether its curve counts an episode where it began, or else where it ended."""
        return self.record["episodes_counted_at"] == "start"

    @property
    def diverged(self) -> bool:
        return self.record["status"] == "diverged"

    @property
    def final(self) -> dict[str, float]:
        """These are means over the last tenth of training, or NaN where no episode ended in it."""
        return {
            k: math.nan if value is None else value for k, value in self.record["final"].items()
        }

    def of_task(self, task_digest: str | None) -> Self:
        """Return the run as one of this task, which a plan with the run's hash knows it to be."""
        return replace(self, record=self.record | {"task_digest": task_digest or self.task_digest})

    def curve(self) -> Curve:
        return read_curve(self.directory / CURVE)

    def to_frame(self) -> "pd.DataFrame":
        """Return the curve, with a row for each point and a column for each metric."""
        import pandas as pd

        frame = pd.DataFrame(self.curve() or {"step": []})
        return frame.astype({name: int for name in ("step", "episodes") if name in frame})

    def plot(self, *others: "Run", metrics: str | list[str] | None = None) -> "Figure":
        """Draw the curve, and those of `others`, with a plot for each metric.

        By default those are the return, coverage, the bonus, and whatever the bonus logs.
        """
        return resolve_name(_VIEWS).plot([self, *others], metrics)

    def replay(self, seed: int = 0, steps: int = 300, greedy: bool = False) -> Any:
        """Play one episode of at most `steps`. The GIF shows in a notebook, and has `save`."""
        return resolve_name(_VIEWS).replay(self, seed, steps, greedy)

    def weights(self) -> dict[str, np.ndarray]:
        return files.read_arrays(self.directory / WEIGHTS)


def read_curve(path: Path) -> Curve:
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        return [{name: float(text or "nan") for name, text in row.items()} for row in rows]


def curve_bytes(curve: Curve) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(curve[0] if curve else ["step"])
    writer.writerows(map(_as_text, row.values()) for row in curve)
    return text.getvalue().encode()


def write_run(
    directory: Path, record: Mapping[str, Any], curve: bytes, weights: Mapping[str, Any]
) -> None:
    files.write_bytes(directory / CURVE, curve)
    files.write_arrays(directory / WEIGHTS, weights)
    files.write_manifest(directory / MANIFEST, record, [CURVE, WEIGHTS])


def _as_text(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    return "" if math.isnan(value) else f"{value:.7g}"


def read_run(directory: Path) -> Run:
    if not (directory / MANIFEST).is_file():
        raise UserError(f"{directory} is no run directory: it has no {MANIFEST}.")
    record = files.read_manifest(directory / MANIFEST, upgrade_run)
    try:
        if _REQUIRED - record.keys():
            raise KeyError
        return Run(directory, record, RunConfig.model_validate(record["config"]))
    except (KeyError, ValueError):
        raise files.DamagedError(f"{directory / MANIFEST} is incomplete") from None


def run_directories(runs_folder: Path) -> Iterator[Path]:
    return (manifest.parent for manifest in sorted(runs_folder.glob(f"*/*/*/{MANIFEST}")))
