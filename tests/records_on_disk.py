"""Writes run directories by hand."""

import numpy as np

from rrm.analysis.optima import ceiling, exact_random_score
from rrm.records.computation import write_computation
from rrm.records.hashing import digest
from rrm.records.run import FIRST_REWARD, curve_bytes, read_run, write_run
from tests.builders import make_config


def exact_clock(env, metric):
    """Return a random policy's score, and the best one."""
    return exact_random_score(env, metric), ceiling(env, metric)


def write_example(directory, curve, final, config=None, status="finished", identity=None):
    config = config or make_config("clock", ("ppo", {"num_envs": 4, "rollout": 1}), steps=400)
    record = {
        "hash": directory.name.partition("-")[2],
        "fingerprint": identity and digest(identity.fingerprint),
        "task_digest": identity and identity.task_digest,
        "episodes_counted_at": "start" if FIRST_REWARD in final else "end",
        "status": status,
        "config": config.model_dump(),
        "steps": config.steps,
        "final": final,
        "provenance": {"commit": None, "uncommitted_changes": False, "packages": {}}
        | {"device": "cpu", "processor": "made up"},
        "started": 1.0,
        "finished": 2.0,
        "compile_seconds": 3.0,
        "train_seconds": 10.0,
    }
    write_run(directory, record, curve_bytes(curve), {"agent/kernel": np.eye(2)})
    return read_run(directory)


def write_score(root, planned, normalised, first_reward=None):
    """A run on Clock whose curve is flat."""
    low, high = exact_clock(planned.config.env, "discounted_return")
    return write_flat(root, planned, low + normalised * (high - low), first_reward)


def finish(study, plan, score):
    """Make up whatever records a plan lacks. `score` gives a run's normalised score."""
    for item in plan.computations:
        write_computation(study.root / item.directory, {}, {})
    for run in plan.runs:
        if not (study.root / run.directory).exists():
            write_score(study.root, run, score(run))


def write_flat(root, planned, score, first_reward=None):
    scores = dict.fromkeys(("return", "discounted_return"), score)
    curve, final = [{"step": 1, "episodes": 1} | scores], scores | {FIRST_REWARD: first_reward}
    return write_example(
        root / planned.directory, curve, final, planned.config, identity=planned.identity
    )
