"""Each rule of the workflow runs one of these: `python -m rrm.pipeline.jobs KIND ...`.

A job imports what it needs late, since `runtime.prepare` must come before JAX.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rrm.config import registry
from rrm.config.errors import UserError, say
from rrm.config.run import RunConfig
from rrm.pipeline import derived
from rrm.pipeline.exclusive import noting_failure, train_missing
from rrm.pipeline.failures import exit_on_errors
from rrm.records import rounds
from rrm.records.computation import write_computation
from rrm.records.hashing import digest
from rrm.records.plan import run_directory
from rrm.records.published import write_index
from rrm.records.rounds import Goal, Round
from rrm.records.run import MANIFEST
from rrm.records.work import Job, Work
from rrm.training import runtime

STALE = (
    "The code, a file that it reads or a package changed after this job was planned. "
    "Nothing was written. Run the command again, which makes a new plan."
)
UNREPEATABLE = "If this recurs, the code traces differently each time, as with unseeded NumPy."


def _round(plan_file: str) -> Round:
    if not Path(plan_file).is_file():  # a later invocation has removed it
        raise UserError(STALE)
    return rounds.load(Path(plan_file), Round)


def _goal(plan_file: str) -> Goal:
    return rounds.load(Path(plan_file).with_name("goal.json"), Goal)


def _runs_up_to(planned: Round, run_hash: str) -> list[Job]:
    """Return this run, after the earlier ones of its job. One that is finished has no others."""
    root, runs = Path.cwd(), {run.hash: run for run in planned.plan.distinct_runs}
    if run_hash not in runs:
        raise UserError(STALE)
    hashes = next((job for job in planned.jobs if run_hash in job), [run_hash])
    return [
        Job(run.config, run.identity, root / run.directory, Work.of(root, run.hash))
        for run in (runs[x] for x in hashes[: hashes.index(run_hash) + 1])
    ]


def train(plan_file: str, run_hash: str, gpus: str) -> None:
    """Train this run after the earlier ones of its job, if their program is the planned one."""
    started, planned = time.perf_counter(), _round(plan_file)
    jobs = _runs_up_to(planned, run_hash)
    expected = jobs[0].identity
    device = "gpu" if gpus != "0" and expected.uses_gpu else "cpu"
    with noting_failure(jobs):
        runtime.prepare(device)
        from rrm.identity import answers
        from rrm.identity.examine import identify_here

        found, program = identify_here(jobs[0].config, planned.invocation)
        if (found.fingerprint, found.task_digest) != (expected.fingerprint, expected.task_digest):
            for key in expected.cache_keys:
                answers.distrust(key)
            raise UserError(f"{STALE} {UNREPEATABLE}")
    train_missing(jobs, program, Path.cwd(), device, started)


def ended(plan_file: str, run_hash: str, status: str) -> None:
    """Follow a trainer that failed. One that was killed could leave no word of it."""
    number = int(status) - 128
    if number in set(signal.Signals) - {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}:
        reason = (
            f"Killed by {signal.Signals(number).name}. If nobody stopped it, it probably ran out "
            "of memory: use fewer cores, or raise the profile's mem_mb."
        )
        say(reason)
        for job in _runs_up_to(_round(plan_file), run_hash):
            if not (job.directory / MANIFEST).exists():
                job.work.set_failure(reason)
    sys.exit(int(status))


def retrain(config_json: str, run_hash: str, gpus: str) -> None:
    """This is no rule's job. `rrm verify` calls it at a run's commit, so its arguments stay."""
    runtime.prepare()
    from rrm.identity.examine import identify_here
    from rrm.identity.identities import new_invocation

    root, config = Path.cwd(), RunConfig.model_validate_json(config_json)
    identity, program = identify_here(config, new_invocation())
    job = Job(config, identity, root / run_directory(config, run_hash), Work.of(root, run_hash))
    if job.hash != run_hash:
        raise UserError("This code and these packages give the run another hash.")
    train_missing([job], program, root, "cpu", time.perf_counter())


def compute(plan_file: str, manifest: str) -> None:
    runtime.prepare()
    from rrm.identity.computations import computation_hash
    from rrm.identity.declared import declared_digest
    from rrm.identity.examine import examine_task

    planned, folder = _round(plan_file), Path(manifest).parent
    item = {x.directory: x for x in planned.plan.computations}[folder]
    hash_with = partial(
        computation_hash, item.options, item.subject, examine_task, planned.invocation
    )
    declared = declared_digest([("computation", item.options)])
    if item.hash not in (hash_with(declared), hash_with(None)):
        raise UserError(STALE)
    computation, options = registry.load_section("computation", item.options)
    contents = computation(options, item.subject).files()
    about = {"name": item.name, "options": item.options, "subject": item.subject}
    write_computation(folder, about, contents)


def derive(plan_file: str, stamp: str) -> None:
    """Write the summary or the report, whichever has this stamp."""
    root = Path.cwd()
    stamps = derived.stamps(root, _goal(plan_file).plan)
    writers = dict(zip(stamps, (derived.write_summary, derived.write_report), strict=True))
    if Path(stamp) not in writers:
        raise UserError(STALE)
    derived.remove_stamps(Path(stamp).parent)
    writers[Path(stamp)](root, _round(plan_file).plan)
    derived.write_stamp(Path(stamp))


def first_figure(plan_file: str) -> None:
    print(f"First figure: {derived.write_first_figure(Path.cwd(), _round(plan_file).plan)}")


def next_round(plan_file: str) -> None:
    """Write this plan file, from the records of the round before it."""
    from rrm.pipeline import rounds as planning

    root, goal = Path.cwd(), _goal(plan_file)
    if goal.target == "publish":
        write_index(root, planning.whole_scale(root, goal))
    rounds.save(Path(plan_file), planning.next_round(root, goal))


def choose(goal_file: str, siblings: str) -> None:
    """Choose for the sweeps whose siblings have this digest."""
    from rrm.pipeline import choose

    goal = _goal(goal_file)
    sweeps = [sweep for sweep in goal.sweeps if digest(sweep.siblings) == siblings]
    choose.choose(Path.cwd(), goal.plan.scale, sweeps, goal.plan.choices)


def store(plan_file: str, manifest: str) -> None:
    from rrm.pipeline import publishing

    to_publish = _round(plan_file).to_publish
    assert to_publish is not None
    publishing.store(Path.cwd(), to_publish, Path(manifest).parent)


def publish(goal_file: str) -> None:
    from rrm.pipeline.publishing import rebuild_report
    from rrm.pipeline.rounds import whole_scale

    root = Path.cwd()
    write_index(root, whole_scale(root, _goal(goal_file)))
    rebuild_report(root)


JOBS: dict[str, Callable[..., None]] = {
    job.__name__: job
    for job in (
        train,
        ended,
        retrain,
        compute,
        derive,
        first_figure,
        next_round,
        choose,
        store,
        publish,
    )
}


def main(kind: str, *arguments: str) -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"  # until a trainer asks for its GPU
    runtime.collect_less_garbage()
    with exit_on_errors():
        JOBS[kind](*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
