"""One run outside the workflow: `rrm train` and `rrm.train`."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rrm.config import params as params_file
from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, from_command_line
from rrm.pipeline.exclusive import train_missing
from rrm.planning.grid import Planner
from rrm.planning.identity import Identities
from rrm.planning.lint import lint
from rrm.planning.probe import dismiss_workers
from rrm.records.files import DamagedError
from rrm.records.run import MANIFEST, Run, read_run
from rrm.records.work import Job, Work, set_damaged_aside
from rrm.training import runtime

Changes = Mapping[str, Any] | list[str] | tuple[str, ...]


def configure(
    env: str,
    method: str,
    seed: int = 0,
    steps: int | float | str | None = None,
    scale: str | None = None,
    set: Changes = (),
    rung: int | None = None,
) -> RunConfig:
    """Resolve a run from the working directory's params.yaml, or else from the default one."""
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or not 0 <= seed < 2**32:
        raise UserError(f"--seed: should be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    # A user's components are in the working directory, wherever params.yaml is.
    planner = Planner(params_file.nearest(), {"scale": scale}, Identities(Path.cwd()), "--")
    lint(planner.params, planner.identities.probe)
    changes = from_command_line([set] if isinstance(set, str) else set)
    flags = {"steps": steps, "rung": rung}
    changes += [
        Setting(key, value, f"--{key}") for key, value in flags.items() if value is not None
    ]
    labels = planner.task_labels([env], "--env") + planner.method_labels([method], "--method")
    return planner.config(labels[0], labels[1], changes).seeded(int(seed))


def program_here(config: RunConfig, identities: Identities) -> dict[str, Any]:
    """A process that has JAX may have set its flags, or hold older modules than those on the disk.
    So there, what this very process would train is traced."""
    try:
        program = identities.program(config)
    except UserError as error:
        raise UserError(f"--method {config.method}: {error}") from None
    if "jax" in sys.modules and not program["opaque"]:
        runtime.prepare()
        from rrm.probing.programs import fingerprint

        return identities.program(config, fingerprint(config.model_dump()))
    dismiss_workers()  # a command has no more to ask
    return program


def _existing(directory: Path, run_hash: str, root: Path | None) -> Run | None:
    """The run, if it is already there. `root` is given where the directory is ours to repair."""
    if not (directory / MANIFEST).exists():
        return None
    try:
        run = read_run(directory)
    except DamagedError as error:
        if root is None:
            raise UserError(f"--out: {error}. Remove the folder, or choose another.") from None
        set_damaged_aside(root, directory, error)
        return None
    if run.hash != run_hash:
        raise UserError(f"--out: {directory} holds another run. Choose a new folder.")
    return run


def train(
    env: str,
    method: str,
    seed: int = 0,
    steps: int | float | str | None = None,
    scale: str | None = None,
    set: Changes = (),
    out: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    rung: int | None = None,
) -> Run:
    """Train one run, or resume it, or return it if it is finished.

    `set` is {"agent.width": 64} or ["agent.width=64"]. `out` is the run's directory; by default
    it is the one that the workflow would use.
    """
    root = Path.cwd()
    config = configure(env, method, seed, steps, scale, set, rung)
    identities = Identities(root)
    program = program_here(config, identities)
    (run_hash,) = identities.hashes(config, [config.seed], program)
    if out is None:
        directory, work = root / identities.directory(config, run_hash), Work.of(root, run_hash)
    else:
        directory = Path(out).absolute()
        work = Work(directory / f".unfinished-{run_hash}")
        if directory.exists() and not directory.is_dir():
            raise UserError(f"--out: {directory} is a file. Name a folder.")
        if any(w.running() for w in map(Work, directory.glob(".unfinished-*")) if w != work):
            raise UserError(f"--out: another run is training in {directory}. Choose a new folder.")

    if run := _existing(directory, run_hash, root if out is None else None):
        print("This run is already finished.", file=sys.stderr)
        return replace(run, config=config)
    knobs = identities.knobs(config, program)
    job = Job(config, run_hash, program["fingerprint"], knobs, directory, work)
    train_missing([job], root, device)
    if out is not None:
        shutil.rmtree(work.directory, ignore_errors=True)
    return read_run(directory)
