"""Retrains a published run, to see whether it gives the same curve."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rrm.analysis.published import Published
from rrm.config.errors import UserError
from rrm.config.registry import normal_name
from rrm.pipeline.exclusive import train_missing
from rrm.planning.identity import Identities
from rrm.planning.probe import dismiss_workers
from rrm.records.plan import run_directory
from rrm.records.provenance import processor
from rrm.records.published import CONDITION_MANIFEST, nearest, read_condition
from rrm.records.run import CURVE, Run, read_run
from rrm.records.work import Job, Work


@dataclass(frozen=True)
class Verification:
    published: Run
    again: Run  # its directory may be gone

    @property
    def same(self) -> bool:
        return self.published.record["files"][CURVE] == self.again.record["files"][CURVE]


def find(root: Path, name: str) -> Run:
    """`name` is a hash, or task/method/seed, where a task may end in `-rung-N`. Figure 4's run
    comes before its ablations."""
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
                place = f"{condition.panel} {cell.varied or f'rung {condition.rung}'}"
                found.setdefault(run.hash, (run, place))
    if not found:
        raise UserError(f"No published run is '{name}'. Give task/method/seed, or a hash.")
    if len(found) > 1:
        choices = "".join(f"\n  {run.hash}: {about}" for run, about in found.values())
        raise UserError(f"Several published runs are '{name}'. Give one's hash:{choices}")
    return next(iter(found.values()))[0]


def _retrained(root: Path, run: Run, ids: Identities, directory: Path, work: Work) -> Verification:
    """With today's code."""
    config, program = run.config, ids.program(run.config)
    (today,) = ids.hashes(config, [config.seed], program)
    job = Job(config, today, program["fingerprint"], ids.knobs(config, program), directory, work)
    dismiss_workers()
    train_missing([job], root, "cpu")
    return Verification(run, read_run(directory))


def with_weights(root: Path, named: Path) -> Run:
    """The run in a folder. A published one has no weights, so it is retrained into the study."""
    if (named / CONDITION_MANIFEST).exists():
        run = read_condition(named)[0]
    elif named.exists() or len(named.parts) not in (1, 3):
        return read_run(named)
    else:
        try:
            run = find(root, named.as_posix())
        except UserError as error:
            raise UserError(f"{named} is no run directory. {error}") from None
    config, identities = run.config, Identities(root)
    (today,) = identities.hashes(config, [config.seed])
    directory = root / identities.directory(config, today)
    print(
        f"Published runs have no weights. This retrains {config.place}/{config.method}/"
        f"{config.seed}, which took {run.record['train_seconds']:.0f} s, unless that is done.",
        file=sys.stderr,
    )
    if not (again := _retrained(root, run, identities, directory, Work.of(root, today))).same:
        cause = "the code or a package" if today != run.hash else "the processor"
        print(f"Its curve is not the published one, since {cause} differs.", file=sys.stderr)
    return again.again


def _at_its_commit(root: Path, run: Run, scratch: Path) -> Path:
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
    kind = "retrain" if run.fingerprint else "train"  # its name in release 0.1
    job = [
        "-m",
        "rrm.pipeline.jobs",
        kind,
        run.config.model_dump_json(exclude_unset=True),
        run.hash,
        "0",
    ]
    environment = os.environ | {"PYTHONPATH": str(scratch)}
    if subprocess.run([sys.executable, *job], cwd=scratch, env=environment).returncode:
        packages = ", ".join(f"{name} {version}" for name, version in made["packages"].items())
        raise UserError(f"The run could not be made again. It was made with {packages}.")
    return scratch / run_directory(run.config, run.hash)


def verify(root: Path, name: str, today: bool = False) -> Verification:
    run, identities = find(root, name), Identities(root)
    if (made_on := run.record["provenance"]["processor"]) != processor():
        print(
            f"This processor ({processor()}) is not the run's ({made_on}). "
            "It may round differently, and so give another curve.",
            file=sys.stderr,
        )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not today and not (run.fingerprint and identities.still_gives(run.config, run.hash)):
            return Verification(run, read_run(_at_its_commit(root, run, scratch)))
        return _retrained(root, run, identities, scratch / "run", Work(scratch / "work"))
