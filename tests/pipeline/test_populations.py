"""One job trains the runs of a program, and each is the run that it would be alone."""

import json
import os
import signal
from dataclasses import replace

import jax
import pandas as pd
import pytest

from benchmarks.gpu import lower_for_cuda
from rrm.config import components
from rrm.pipeline.populations import jobs_of, priorities
from rrm.pipeline.single import configure
from rrm.records.files import read_arrays
from rrm.records.plan import Workers
from rrm.records.rounds import Round, load
from rrm.training import population
from rrm.training.lockstep import counters
from rrm.training.parts import build
from rrm.training.state import by_name
from tests.processes import trace_once
from tests.studies_on_disk import Study, untraced, wait_for


def sweep(study, method, rates=(1e-3, 3e-3, 1e30), **selection):
    """Return the jobs of a panel whose runs differ in a traced option. The last one diverges."""
    panel = {"envs": "clock", "methods": method, "vary": {"agent.learning_rate": list(rates)}}
    study.set("scales/smoke/panels/mine", {"rates": panel})
    path = study.plan_file(groups="mine", **selection)
    return [("train", path, job[-1], 0) for job in load(path, Round).jobs]


def stored(study, *names):
    return {run.name: [(run / name).read_bytes() for name in names] for run in study.runs()}


def records(study):
    return [json.loads((run / "run.json").read_text()) for run in study.runs()]


@pytest.fixture(scope="module", params=["rnd-tru", "sac-tru"])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def alone(tmp_path_factory, method):
    study = Study.create(tmp_path_factory.mktemp("alone"))
    jobs = sweep(study, method, seeds=2, seeds_per_job=1)
    assert len(jobs) == 6
    for job in jobs:
        study.job(*job)
    return study


def test_runs_in_turn_are_the_same_bytes_as_alone_and_new_seeds_leave_the_old(study, method, alone):
    (job,) = sweep(study, method)
    study.job(*job)
    before = stored(study, "run.json")
    (job,) = sweep(study, method, seeds=2)
    study.job(*job)
    assert before.items() < stored(study, "run.json").items()
    assert stored(study, "curve.csv", "weights.npz") == stored(alone, "curve.csv", "weights.npz")
    assert len({weights for (weights,) in stored(study, "weights.npz").values()}) >= 5
    assert not any(record["vmap"] for record in records(study))


def test_runs_under_vmap_match_single_ones_beside_one_that_diverges(study, method, alone):
    (job,) = sweep(study, method, seeds=2)
    study.job(*job, RRM_VMAP="1")
    assert [record["vmap"] for record in records(study)] == [True] * 6
    assert [x["status"] for x in records(study)] == [x["status"] for x in records(alone)]
    assert [record["status"] for record in records(study)].count("diverged") == 2
    for ours, single in zip(study.runs(), alone.runs(), strict=True):
        curves = (pd.read_csv(run / "curve.csv") for run in (ours, single))
        pd.testing.assert_frame_equal(*curves, rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize("vmap", ["0", "1"])
def test_a_killed_population_resumes_every_run_exactly(study, tmp_path, vmap):
    study.replace("ppo: {steps: 4096,", "ppo: {steps: 40000,")
    (job,) = sweep(study, "ppo", (1e-3, 3e-3))
    unbroken = study.copy_to(tmp_path)
    unbroken.job(*job, RRM_VMAP=vmap)
    command = ("python", "-m", "rrm.pipeline.jobs", *job)
    process = study.start(*command, RRM_VMAP=vmap, RRM_CHECKPOINT_SECONDS="0")
    paths = [
        study.root / ".rrm/work" / run / "checkpoint.npz" for run in load(job[1], Round).jobs[0]
    ]

    def caught_between_checkpoints():
        """In turn, the first run is finished by then."""
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        iterations = {int(read_arrays(x)["iteration"]) for x in paths if x.exists()}
        if paths[-1].exists() and len(iterations) == 1:
            return True
        process.send_signal(signal.SIGCONT)
        return False

    wait_for(caught_between_checkpoints)
    process.kill()
    process.communicate()
    study.job(*job, RRM_VMAP=vmap)
    assert sum(record["resumed"] for record in records(study)) == 1 + int(vmap)
    assert stored(study, "curve.csv", "weights.npz") == stored(unbroken, "curve.csv", "weights.npz")


def test_runs_that_dont_fit_side_by_side_take_equal_turns(study, monkeypatch):
    monkeypatch.setattr(population, "most_side_by_side", lambda state, peak, gpu: 3)
    (job,) = sweep(study, "ppo", (1e-3, 3e-3), seeds=2)
    assert study.job(*job, RRM_VMAP="1").count("ppo on clock, 2 runs") == 2


def test_a_replays_cursor_is_shared_by_all_lanes_and_a_seed_is_not(study):
    (condition,) = study.conditions(groups="exploration", methods="sac-tru")
    marks = by_name(counters(trace_once(condition.config)[1]))
    assert marks["iteration"] and marks["agent/replay/written"]
    assert not marks["seed"] and not marks["sums/return"]


def test_a_config_has_the_traced_options_of_the_parts_that_it_builds(study):
    rows = ",".join(x for x in study.params().values.methods if "rail" in x or "oracle" in x)
    for condition in study.conditions(groups="exploration", methods=f"{rows},ppo-noveld,sac-icm"):
        built = jax.tree.map(float, build(condition.config).traced_options)
        assert built == components.traced_options(condition.config)


def cut(study, workers, target="all", **selection):
    with untraced():
        plan = replace(study.round(target, scale="standard", **selection).plan, workers=workers)
    return plan, jobs_of(study.root, plan)


@pytest.mark.parametrize(
    ("workers", "per_job", "sizes"),
    [
        (Workers(1), None, [24]),
        (Workers(2), None, [12, 12]),
        (Workers(64), None, [1] * 24),
        (Workers(16, gpus=1), None, [24]),
        (Workers(2), 10, [10, 10, 4]),
    ],
)
def test_a_round_of_tuning_takes_a_job_for_each_core_or_gpu(study, workers, per_job, sizes):
    (study.root / "tuning/standard.json").unlink()
    selection = {"envs": "clock", "methods": "ppo-icm", "seeds_per_job": per_job}
    assert list(map(len, cut(study, workers, "tune", **selection)[1])) == sizes


def test_many_programs_are_not_cut_and_the_first_figures_go_first(study):
    with untraced():
        plan = replace(study.plan(scale="quick", seeds=2), workers=Workers(2))
    jobs = jobs_of(study.root, plan)
    assert {len(job) for job in jobs} == {2}
    ranks = priorities(plan, jobs)
    first = [job[0].config for job in sorted(jobs, key=lambda job: -ranks[job[0].hash])[:6]]
    assert {(config.task, config.agent["name"]) for config in first} == {("my-way-home", "ppo")}


def test_populations_finish_in_order_and_each_compiles_early(study):
    selection = {
        "groups": "exploration",
        "envs": "clock",
        "rungs": 0,
        "seeds": 5,
        "seeds_per_job": 2,
    }
    plan, jobs = cut(study, Workers(2), methods="ppo,rnd-tru,sac-tru", **selection)
    ranks = priorities(plan, jobs)
    order = [job[0].config.method for job in sorted(jobs, key=lambda job: -ranks[job[0].hash])]
    assert " ".join(order) == "ppo rnd-tru ppo ppo sac-tru rnd-tru rnd-tru sac-tru sac-tru"


@pytest.mark.parametrize(
    ("task", "method"), [("clock", "rnd-tru"), ("my-way-home", "sac-tru"), ("tmaze", "q-adaptive")]
)
def test_each_agents_population_lowers_for_cuda(study, task, method):
    program = lower_for_cuda(configure(task, method))
    assert "stablehlo.while" in program
    assert "lapack" not in program  # which only a CPU has


@pytest.mark.parametrize(
    ("arguments", "workers"),
    [
        ("--cores 3", Workers(3)),
        ("--cores 3 --profile profiles/gpu", Workers(3, 1)),
        ("--cores 3 --profile profiles/gpu --resources gpu=2", Workers(3, 2)),
        ("--profile profiles/slurm --set-resources train:gres=shard:1", Workers(100, 1)),
        ("--profile profiles/slurm", Workers(100)),
    ],
)
def test_the_workers_are_those_of_snakemakes_arguments(study, arguments, workers):
    snakefile = "from rrm.pipeline.resources import workers_of\nprint(workers_of(workflow))\n"
    study.write("Snakefile", f"{snakefile}rule train:\n    shell: 'true'\n")
    assert str(workers) in study.run("snakemake", "--dry-run", *arguments.split())
