"""What each rule of the workflow runs: `python -m rrm.pipeline.jobs KIND ...`."""

import signal
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from rrm.config import registry
from rrm.config.errors import UserError
from rrm.config.run import RunConfig
from rrm.pipeline import derived
from rrm.pipeline.exclusive import train_missing
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.goals import Goal
from rrm.pipeline.resources import gains_from_gpu
from rrm.planning.computations import computation_hash
from rrm.planning.identity import Identities
from rrm.planning.probe import Probe, dismiss_workers
from rrm.records.computation import write_computation
from rrm.records.plan import PlannedRun, run_directory
from rrm.records.run import MANIFEST
from rrm.records.work import Job, Work
from rrm.training import runtime

Item = TypeVar("Item")
ROOT = Path.cwd()
STALE = (
    "The code, params.yaml or a package changed after this job was planned. "
    "Nothing was written. Run the command again."
)


def _still_planned(matches: Iterable[Item]) -> Item:
    for item in matches:
        return item
    raise UserError(STALE)


def _train(runs: list[PlannedRun], gpus: str) -> None:
    identities, config, hashes = Identities(ROOT), runs[0].config, [run.hash for run in runs]
    if not identities.still_gives(config, hashes[0]):
        Work.of(ROOT, hashes[-1]).set_failure(STALE)
        raise UserError(STALE)
    device = "gpu" if gpus != "0" and gains_from_gpu(identities, config) else "cpu"
    dismiss_workers()
    program = identities.program(config)
    behaviour = program["fingerprint"], identities.knobs(config, program)
    jobs = [
        Job(x.config, x.hash, *behaviour, ROOT / x.directory, Work.of(ROOT, x.hash)) for x in runs
    ]
    train_missing(jobs, ROOT, device)


def _batch_up_to(run_hash: str) -> list[PlannedRun]:
    batches = Goal.load(ROOT).plan.batches
    ends = ((runs, end) for runs in batches for end, run in enumerate(runs) if run.hash == run_hash)
    runs, end = _still_planned(ends)
    return runs[: end + 1]


def train(run_hash: str, gpus: str) -> None:
    """This run, after the earlier seeds of its batch."""
    _train(_batch_up_to(run_hash), gpus)


def ended(run_hash: str, status: str) -> None:
    """After a trainer that failed. One that was killed could leave no word of it."""
    number = int(status) - 128
    if number in set(signal.Signals) - {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}:
        reason = (
            f"Killed by {signal.Signals(number).name}. If nobody stopped it, it probably ran out "
            "of memory: use fewer cores, or raise the profile's mem_mb."
        )
        print(reason, file=sys.stderr)
        for run in _batch_up_to(run_hash):
            if not (ROOT / run.directory / MANIFEST).exists():
                Work.of(ROOT, run.hash).set_failure(reason)
    sys.exit(int(status))


def retrain(config_json: str, run_hash: str, gpus: str) -> None:
    """No rule's job. `rrm verify` calls it at a run's commit, so its arguments must stay."""
    run = RunConfig.model_validate_json(config_json), run_hash
    _train([PlannedRun("", "", {}, *run, run_directory(*run))], gpus)


def compute(manifest: str) -> None:
    folder = Path(manifest).parent
    item = _still_planned(x for x in Goal.load(ROOT).plan.computations if x.directory == folder)
    if computation_hash(Probe(ROOT), item.options, item.subject) != item.hash:
        raise UserError(STALE)
    dismiss_workers()
    runtime.prepare()
    computation, options = registry.load_section("computation", item.options)
    contents = computation(options, item.subject).files()
    about = {"name": item.name, "options": item.options, "subject": item.subject}
    write_computation(folder, about, contents)


def derive(stamp: str) -> None:
    plan = Goal.load(ROOT).plan
    writers = (derived.write_summary, derived.write_report)
    pairs = zip(derived.stamps(ROOT, plan), writers, strict=True)
    write = _still_planned(write for current, write in pairs if current == Path(stamp))
    derived.remove_stamps(Path(stamp).parent)
    write(ROOT, plan)
    derived.write_stamp(Path(stamp))


def choose(digest: str) -> None:
    from rrm.pipeline import choose

    goal = Goal.load(ROOT)
    # Rows with the same behaviour share their trials.
    for sweep in (sweep for sweep in goal.sweeps if sweep.digest == digest):
        choose.choose(ROOT, goal.plan.scale, sweep)


def store(manifest: str) -> None:
    from rrm.pipeline import publishing

    publishing.store(ROOT, Path(manifest).parent)


JOBS: dict[str, Callable[..., None]] = {
    job.__name__: job for job in (train, ended, retrain, compute, derive, choose, store)
}


def main(kind: str, *arguments: str) -> None:
    runtime.collect_less_garbage()
    with exit_on_errors():
        JOBS[kind](*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
