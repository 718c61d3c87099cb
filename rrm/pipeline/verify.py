"""Retrains a published run, to see whether it gives the same curve."""

import io
import math
import os
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rrm.analysis.measures import area
from rrm.analysis.published import Published
from rrm.config.errors import UserError, say
from rrm.config.registry import normal_name
from rrm.identity.identities import Identities
from rrm.pipeline.single import train_config
from rrm.records.plan import run_directory
from rrm.records.provenance import processor
from rrm.records.published import CONDITION_MANIFEST, nearest, read_condition
from rrm.records.run import CURVE, Run, read_run


def same_curve(first: Run, second: Run) -> bool:
    return first.record["files"][CURVE] == second.record["files"][CURVE]


@dataclass(frozen=True)
class Verification:
    published: Run
    again: Run  # its directory may be gone
    area: float  # of `again`

    @property
    def same(self) -> bool:
        return same_curve(self.published, self.again)


@dataclass(frozen=True)
class AmongSeeds:
    """Where a curve can't be the same, its area should still be that of one more seed."""

    area: float
    others: list[float]  # of the published seeds

    @property
    def within(self) -> bool:
        return min(self.others) <= self.area <= max(self.others)


def among_seeds(found: Verification) -> AmongSeeds | None:
    """Return None if the run is reproduced, or should have been, or has no score."""
    if found.same or found.published.record["provenance"]["processor"] == processor():
        return None
    areas = map(area, read_condition(found.published.directory))
    others = [x for x in areas if math.isfinite(x)]
    return AmongSeeds(found.area, others) if others and math.isfinite(found.area) else None


def find(root: Path, name: str) -> Run:
    """Return the run with this hash, or task/method/seed, where a task may end in `-rung-N`.

    Figure 4's run comes before its ablations.
    """
    found: dict[str, tuple[Run, str]] = {}
    wanted = normal_name(name)
    for condition in Published(root, nearest(root)).conditions:
        for run in condition.runs:
            names = (
                f"{x}/{condition.method}/{run.config.seed}"
                for x in (condition.task, run.config.place)
            )
            if wanted in (*names, run.hash):
                exact = wanted.partition("/")[0] == run.config.place
                if condition.group == "exploration" and exact and not condition.varied:
                    return run
                place = f"{condition.panel} {condition.varied or f'rung {condition.rung}'}"
                found.setdefault(run.hash, (run, place))
    if not found:
        raise UserError(f"No published run is '{name}'. Give task/method/seed, or a hash.")
    if len(found) > 1:
        choices = "".join(f"\n  {run.hash}: {about}" for run, about in found.values())
        raise UserError(f"Several published runs are '{name}'. Give one's hash:{choices}")
    return next(iter(found.values()))[0]


def with_weights(root: Path, named: Path) -> Run:
    """Return the run in a folder. A published one has no weights, so it is first retrained."""
    if (named / CONDITION_MANIFEST).exists():
        run = read_condition(named)[0]
    elif named.exists() or len(named.parts) not in (1, 3):
        return read_run(named)
    else:
        try:
            run = find(root, named.as_posix())
        except UserError as error:
            raise UserError(f"{named} is no run directory. {error}") from None
    config = run.config
    say(
        f"Published runs have no weights. This retrains {config.place}/{config.method}/"
        f"{config.seed}, which took {run.record['train_seconds']:.0f} s, unless that is done."
    )
    again = train_config(config)
    if not same_curve(run, again):
        cause = "the code or a package" if again.hash != run.hash else "the processor"
        say(f"Its curve is not the published one, since {cause} differs.")
    return again


def _at_its_commit(root: Path, run: Run, scratch: Path) -> Path:
    if run.fingerprint is None:
        raise UserError("This run is too old to be retrained at its commit. Use --today.")
    made = run.record["provenance"]
    archive = subprocess.run(["git", "archive", str(made["commit"])], cwd=root, capture_output=True)
    if archive.returncode:
        raise UserError(
            f"The code has changed since this run, and git can't find its commit, "
            f"{made['commit']}. In a shallow clone, run `git fetch --unshallow`. "
            "Or try today's code, with --today."
        )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tree:
        tree.extractall(scratch, filter="data")
    print(f"The code has changed, so this uses commit {made['commit'][:10]}.", file=sys.stderr)
    config = run.config.model_dump_json(exclude_unset=True)
    job = ["-m", "rrm.pipeline.jobs", "retrain", config, run.hash, "0"]
    environment = os.environ | {"PYTHONPATH": str(scratch)}
    if subprocess.run([sys.executable, *job], cwd=scratch, env=environment).returncode:
        packages = ", ".join(f"{name} {version}" for name, version in made["packages"].items())
        raise UserError(f"The run could not be made again. It was made with {packages}.")
    return scratch / run_directory(run.config, run.hash)


def _is_current(root: Path, run: Run) -> bool:
    try:
        return Identities(root).hashes(run.config, [run.config.seed]) == [run.hash]
    except UserError:  # one of its components or options is gone
        return False


def verify(root: Path, name: str, today: bool = False) -> Verification:
    run = find(root, name)
    made_on = run.record["provenance"]["processor"]
    if made_on != processor():
        say(
            f"This processor ({processor()}) is not the run's ({made_on}). "
            "It may round differently, and so give another curve."
        )
    with tempfile.TemporaryDirectory() as folder:
        if today or _is_current(root, run):
            again = train_config(run.config, Path(folder))
        else:
            again = read_run(_at_its_commit(root, run, Path(folder)))
        return Verification(run, again, area(again))
