"""What each rule of the workflow runs: `python -m rrm.pipeline.jobs KIND ...`."""

import io
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from rrm.config import computations, params
from rrm.config.errors import UserError
from rrm.config.grid import Planner, Selection
from rrm.config.identity import Hasher, run_directory
from rrm.config.run import RunConfig
from rrm.config.tuning import sweeps
from rrm.pipeline.exclusive import train_missing, unstage_run
from rrm.pipeline.failures import describe, exit_on_errors
from rrm.records.run import MANIFEST, read_run
from rrm.records.study import STUDY_MANIFEST, write_study
from rrm.records.work import Job, Work
from rrm.training import runtime


def refuse_stale(planned: str, actual: str) -> None:
    if planned != actual:
        raise UserError(
            f"The code, params.yaml or a package changed after this job was planned (its hash "
            f"was {planned}, and is now {actual}). Nothing was written. Run the command again."
        )


def _device(gpus: str) -> str:
    return "cpu" if gpus == "0" else "gpu"


def _job(config: RunConfig, run_hash: str) -> Job:
    root = Path.cwd()
    job = Job(config, run_hash, root / run_directory(config, run_hash), Work.of(root, run_hash))
    try:
        refuse_stale(run_hash, Hasher(root)(config))
    except UserError as error:
        job.work.set_failure(describe(error))
        raise
    return job


def train(config_json: str, run_hash: str, gpus: str) -> None:
    job = _job(RunConfig.model_validate_json(config_json), run_hash)
    train_missing([job], Path.cwd(), _device(gpus))


def stage(config_json: str, hashes_json: str, gpus: str) -> None:
    """Train several seeds, given as {seed: hash}, into their staging folders."""
    config, hashes = RunConfig.model_validate_json(config_json), json.loads(hashes_json)
    jobs = [_job(config.model_copy(update={"seed": int(s)}), h) for s, h in hashes.items()]
    missing = (job for job in jobs if not (job.directory / MANIFEST).exists())
    staged = [replace(job, directory=job.work.staged) for job in missing]
    train_missing(staged, Path.cwd(), _device(gpus))


def unstage(config_json: str, run_hash: str) -> None:
    unstage_run(_job(RunConfig.model_validate_json(config_json), run_hash))


def compute(name: str, options_json: str, manifest: str) -> None:
    directory, options = Path(manifest).parent, json.loads(options_json)
    refuse_stale(directory.name, computations.identify(name, options, Path.cwd()).hash)
    runtime.prepare()
    contents = {}
    for stem, result in import_module(computations.module_of(name)).compute(options).items():
        if hasattr(result, "to_csv"):
            contents[f"{stem}.csv"] = result.to_csv(index=False, float_format="%.9g").encode()
        else:
            result.save(picture := io.BytesIO(), "png")
            contents[f"{stem}.png"] = picture.getvalue()
    write_study(directory, name, options, contents)


def derive(selection_json: str, stamp: str) -> None:
    from rrm.pipeline.derived import build

    build(Path.cwd(), json.loads(selection_json), Path(stamp))


def choose(scale: str, digest: str, first_manifest: str) -> None:
    from rrm.pipeline import choose

    config = read_run(Path(first_manifest).parent).config
    cell = Selection(scale=scale, envs=[config.task], methods=[config.method])
    (sweep,) = sweeps(Planner(params.load(Path("params.yaml")), cell))
    refuse_stale(digest, sweep.digest)
    choose.choose(Path.cwd(), scale, sweep)


def store(manifest: str, *sources: str) -> None:
    from rrm.pipeline import publishing

    folder = Path(manifest).parent
    if Path(manifest).name == STUDY_MANIFEST:
        publishing.store_computation(folder, Path(sources[0]).parent)
    else:
        publishing.store_cell(Path.cwd(), folder)


JOBS: dict[str, Callable[..., None]] = {
    "train": train,
    "stage": stage,
    "unstage": unstage,
    "compute": compute,
    "derive": derive,
    "choose": choose,
    "store": store,
}

if __name__ == "__main__":
    runtime.collect_less_garbage()
    with exit_on_errors():
        JOBS[sys.argv[1]](*sys.argv[2:])
