"""Trains one run outside the workflow, for `rrm train` and `rrm.train`."""

import os
import shutil
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rrm.config import given
from rrm.config import params as params_file
from rrm.config.errors import OptionError, UserError, say
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, from_command_line
from rrm.pipeline.exclusive import train_missing
from rrm.planning.grid import Planner
from rrm.planning.lint import lint
from rrm.planning.resolve import Resolver
from rrm.records.files import DamagedError
from rrm.records.plan import RunDirectories
from rrm.records.run import CURVE, MANIFEST, WEIGHTS, Run, read_run
from rrm.records.work import Job, Work, set_aside, set_damaged_aside
from rrm.training import runtime

Changes = Mapping[str, Any] | list[str] | tuple[str, ...]


def configure_with_origins(
    env: given.Env,
    method: given.Method,
    seed: int = 0,
    steps: int | float | str | None = None,
    scale: str | None = None,
    set: Changes = (),
    rung: int | None = None,
    name: str | None = None,
) -> tuple[RunConfig, dict[str, str]]:
    """Return a run's config, and by `--set` key where each value that is no default was written.

    It comes from the working directory's params.yaml, or else from the default one.
    """
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or not 0 <= seed < 2**32:
        raise UserError(f"--seed: should be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    params, method = given.with_method(params_file.nearest(), method, name)
    params, env = given.with_task(params, env)
    planner = Planner(params, {"scale": scale}, "--")
    lint(params)
    if isinstance(set, Mapping):
        set = given.as_written(set)
    changes = from_command_line([set] if isinstance(set, str) else set)
    flags = {"steps": steps, "rung": rung}
    changes += [Setting(key, x, f"--{key}") for key, x in flags.items() if x is not None]
    (task,) = planner.task_labels([env], "--env")
    (method,) = planner.method_labels([method], "--method")
    resolver = Resolver(planner.params)
    config = resolver.config(task, method, planner.layers.merge(task, method, changes, [], True))
    return config.seeded(int(seed)), resolver.origins


def configure(*arguments: Any, **keywords: Any) -> RunConfig:
    """Return only the config. The arguments are those of `configure_with_origins`."""
    return configure_with_origins(*arguments, **keywords)[0]


def _existing(job: Job, root: Path | None) -> Run | None:
    """Return the run, if it is there. `root` is given where the directory is ours to repair."""
    if not (job.directory / MANIFEST).exists():
        return None
    try:
        run = read_run(job.directory)
    except DamagedError as error:
        if root is None:
            raise UserError(f"--out: {error}. Remove the folder, or choose another.") from None
        set_damaged_aside(root, job.directory, error)
        return None
    if run.hash != job.hash:
        raise UserError(f"--out: {job.directory} holds another run. Choose a new folder.")
    return run


def _work_within(directory: Path, run_hash: str) -> Work:
    work = Work(directory / f".unfinished-{run_hash}")
    if directory.exists() and not directory.is_dir():
        raise UserError(f"--out: {directory} is a file. Name a folder.")
    if any(x.running() for x in map(Work, directory.glob(".unfinished-*")) if x != work):
        raise UserError(f"--out: another run is training in {directory}. Choose a new folder.")
    return work


def _clear_the_way(job: Job, root: Path) -> None:
    """Make sure that writing a run into a folder of the user's replaces no file."""
    for path in filter(Path.exists, (job.directory / CURVE, job.directory / WEIGHTS)):
        if not job.work.directory.exists():
            raise UserError(f"--out: {path} would be overwritten. Choose another folder.")
        # An earlier try of this run may have written it, and been stopped before its manifest.
        say(f"{path} is now {set_aside(root, path, 'replaced')}.")


def train_config(config: RunConfig, out: Path | None = None, device: str = "cpu") -> Run:
    """Train what this process has loaded, under the hash of that very program."""
    started = time.perf_counter()
    runtime.prepare(device)
    from rrm.identity.examine import identify_here  # late: `prepare` comes before JAX
    from rrm.identity.identities import new_invocation

    try:
        identity, program = identify_here(config, new_invocation())
    except UserError as error:
        problem = error.problem if isinstance(error, OptionError) else str(error)
        raise UserError(
            f"--method {config.method}: on {config.task}, {problem}"
        ) from error.__cause__
    root, run_hash = Path.cwd(), identity.run_hash(config.steps, config.seed)
    if out is None:
        directory = root / RunDirectories(root).of(config, run_hash)
        job = Job(config, identity, directory, Work.of(root, run_hash))
    else:
        job = Job(config, identity, out, _work_within(out, run_hash))
    finished = _existing(job, root if out is None else None)
    if finished:
        say("This run is already finished.")
        return replace(finished, config=config)
    if out is not None and not job.work.running():
        _clear_the_way(job, root)
    train_missing([job], program, root, device, started)
    if out is not None:
        shutil.rmtree(job.work.directory, ignore_errors=True)
    return read_run(job.directory)


def train(
    env: given.Env,
    method: given.Method,
    seed: int = 0,
    steps: int | float | str | None = None,
    scale: str | None = None,
    set: Changes = (),
    out: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    rung: int | None = None,
    name: str | None = None,
) -> Run:
    """Train one run, or resume it, or return it if it is finished.

    Args:
        env: A task's label in params.yaml, its name, or its class.
        method: A row's label in params.yaml, or a row such as {"agent": "ppo", "bonus": Mine}.
            A component is a name or a class. After an edit of that class, the new code trains.
        seed: The run's seed.
        steps: The steps over all environments. By default the scale sets them.
        scale: A scale of params.yaml. By default it is the one that the file names.
        set: Changed settings, as {"agent.width": 64} or ["agent.width=64"].
        out: The run's directory. By default it is the one that the workflow would use.
        device: "cpu" or "gpu".
        rung: A rung of the task's ladder.
        name: The label of a row that is given. By default its components' names make one.
    """
    runtime.prepare(device)  # first, since reading a component's options imports JAX
    config = configure(env, method, seed, steps, scale, set, rung, name)
    return train_config(config, None if out is None else Path(out).absolute(), device)
