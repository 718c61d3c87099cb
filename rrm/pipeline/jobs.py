"""What each rule of the workflow runs: `python -m rrm.pipeline.jobs KIND ...`."""

import io
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from filelock import Timeout

from rrm.config import computations
from rrm.config.errors import UserError
from rrm.config.identity import Hasher
from rrm.config.run import RunConfig
from rrm.pipeline.failures import describe, exit_on_errors
from rrm.records import files
from rrm.records.run import MANIFEST, read_run
from rrm.records.study import write_study
from rrm.records.work import STATE, Work
from rrm.training import runtime

INVOCATION = STATE / "invocation.json"


def refuse_stale(planned: str, actual: str) -> None:
    if planned != actual:
        raise UserError(
            f"The code, params.yaml or a package changed after this job was planned (its hash "
            f"was {planned}, and is now {actual}). Nothing was written. Run the command again."
        )


def _finished_meanwhile(directory: Path, work: Work, root: Path) -> bool:
    """A trainer that outlived a killed Snakemake may finish after the next one has planned.

    That Snakemake then deletes the manifest before it starts this job, so put it back.
    """
    with suppress(OSError, files.DamagedError):
        if work.receipt.stat().st_mtime >= (root / INVOCATION).stat().st_mtime:
            files.read_manifest(work.receipt, directory)
            files.write_bytes(directory / MANIFEST, work.receipt.read_bytes())
            return True
    return False


def train_once(
    config: RunConfig, run_hash: str, directory: Path, work: Work, root: Path, device: str
) -> None:
    """Train unless another process has, or is about to."""
    lock = work.lock()
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("Another process is training this run. Waiting for it.", file=sys.stderr)
        lock.acquire()
    try:
        if (directory / MANIFEST).exists() or _finished_meanwhile(directory, work, root):
            return
        work.set_failure(None)
        chosen = runtime.prepare(device)
        from rrm.training.runner import train_run

        train_run(config, run_hash, directory, work, root, chosen)
        work.clear()
        with suppress(OSError):
            files.write_bytes(work.receipt, (directory / MANIFEST).read_bytes())
    except Exception as error:
        work.set_failure(describe(error))
        raise
    finally:
        lock.release()


def train(config_json: str, manifest: str, gpus: str) -> None:
    root, directory = Path.cwd(), Path(manifest).parent
    config, run_hash = RunConfig.model_validate_json(config_json), directory.name.partition("-")[2]
    work = Work.of(root, run_hash)
    try:
        refuse_stale(run_hash, Hasher(root)(config))
    except UserError as error:
        work.set_failure(describe(error))
        raise
    train_once(config, run_hash, directory, work, root, "cpu" if gpus == "0" else "gpu")
    read_run(directory)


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


JOBS: dict[str, Callable[..., None]] = {"train": train, "compute": compute, "derive": derive}

if __name__ == "__main__":
    with exit_on_errors():
        JOBS[sys.argv[1]](*sys.argv[2:])
