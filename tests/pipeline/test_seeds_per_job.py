import json
import os
import signal

import pandas as pd
import pytest

from tests.studies_on_disk import Study, wait_for


def jobs(study, seeds, per_job, methods):
    selection = {"groups": "exploration", "methods": methods, "seeds": seeds}
    selection["seeds_per_job"] = per_job
    path = study.plan_file(**selection)
    return [("train", path, batch[-1].hash, 0) for batch in study.plan(**selection).batches]


def curves(study):
    return {run.relative_to(study.root): pd.read_csv(run / "curve.csv") for run in study.runs()}


def records(study):
    return [json.loads((run / "run.json").read_text()) for run in study.runs()]


@pytest.fixture(scope="module", params=["rnd-tru", "sac-tru"])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def single(tmp_path_factory, method):
    study = Study.create(tmp_path_factory.mktemp("single"))
    for job in jobs(study, 3, 1, method):
        study.job(*job)
    return curves(study)


def test_seeds_in_turn_are_the_same_runs_and_a_new_seed_trains_alone(study, method, single):
    (job,) = jobs(study, 2, 3, method)
    study.job(*job)
    before = records(study)
    study.job(*jobs(study, 3, 3, method)[0])
    assert [record for record in records(study) if record["config"]["seed"] < 2] == before
    assert curves(study).keys() == single.keys()
    assert all(curve.equals(single[run]) for run, curve in curves(study).items())
    assert not any(record["vmap"] for record in records(study))


def test_seeds_under_vmap_match_single_runs(study, method, single):
    study.job(*jobs(study, 3, 3, method)[0], RRM_VMAP="1")
    assert [record["vmap"] for record in records(study)] == [True] * 3
    for run, curve in curves(study).items():
        pd.testing.assert_frame_equal(curve, single[run], rtol=1e-2, atol=1e-4)


def test_seeds_under_vmap_resume_together(study):
    study.replace("ppo: {steps: 4096,", "ppo: {steps: 60000,")
    (job,) = jobs(study, 2, 2, "ppo")
    command = ("python", "-m", "rrm.pipeline.jobs", *job)
    process = study.start(*command, RRM_VMAP="1", RRM_CHECKPOINT_SECONDS="0")
    wait_for(lambda: len(list(study.root.glob(".rrm/work/*/checkpoint.npz"))) == 2)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    study.job(*job, RRM_VMAP="1")
    assert [(record["resumed"], record["steps"]) for record in records(study)] == [(1, 60160)] * 2
    assert all(len(curve) == 100 for curve in curves(study).values())


def test_sweeps_finish_in_order_and_each_compiles_early(study):
    study.set("scales/smoke/tuning", {"trials": 3, "seeds": 2})
    plan = study.round("tune", seeds_per_job=2).plan
    batches = sorted(plan.batches, key=lambda runs: -max(plan.priorities[r.hash] for r in runs))
    order = "ppo rnd-tru ppo ppo sac-tru rnd-tru rnd-tru sac-tru sac-tru"
    assert [runs[0].config.method for runs in batches] == order.split()
