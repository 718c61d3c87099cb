"""One Snakemake process goes through all rounds, and the next takes up where it was killed."""

import os
import shutil
import signal

import pytest

from rrm.config.choices import load_choices
from rrm.records import published
from rrm.records.rounds import latest_plan
from tests.studies_on_disk import wait_for

PARAMS = """\
format: 2
scale: tiny
seeds_per_job: 8
methods:
  slow: {agent: {name: q, learning_rate: 0.1}, stack: frame}
  fast: {agent: {name: q, learning_rate: 0.11}, stack: frame}
envs:
  tmaze: {env: {length: 3}}
tuning:
  q: {agent.epsilon: {low: 0.02, high: 0.5}}
scales:
  tiny:
    groups: [exploration]
    seeds: [5, 6, 7]
    set: {steps: 2048, optimise: none}
    tuning: {trials: 3}
    computations: {bonus-map: {envs: []}}
"""
# The two are so alike, and the margin so small, that the verdict stays open at every stage.
CLAIMS = """\
margin: 0.001
claims:
  faster:
    source: ours
    section: "1"
    wording: A higher learning rate helps
    compare:
      {panels: figure-4, envs: tmaze, measure: final, methods: fast, relation: beats, other: slow}
"""


@pytest.fixture
def tiny(study):
    study.write("params.yaml", PARAMS)
    study.write("claims.yaml", CLAIMS)
    return study


def kill_in_round(study, number, *command):
    process = study.start(*command)
    wait_for(lambda: any(study.root.glob(f".rrm/plans/*/*/{number}.json")) or process.poll())
    os.killpg(process.pid, signal.SIGKILL)
    assert "Finished jobid" in process.communicate()[0]


def times(study):
    return {run: (run / "run.json").stat().st_mtime_ns for run in study.runs()}


def test_tuning_trains_the_trials_that_are_missing_and_then_chooses(tiny):
    tiny.work(target="tune", methods="slow")
    shutil.rmtree(tiny.runs()[-1])
    before = times(tiny)
    assert (len(before), load_choices(tiny.root, ["tiny"]).cells) == (2, {})
    assert "Choices:" in tiny.run("snakemake", "tune", "--cores", "2", "--config", "methods=slow")
    assert len(load_choices(tiny.root, ["tiny"]).of("tmaze", "slow").trials) == 3
    assert before.items() < times(tiny).items()


def test_further_seeds_arrive_in_one_process_and_resume(tiny):
    tiny.work()
    kill_in_round(tiny, 1, "snakemake", "--cores", "2")
    assert len(tiny.runs()) == 2 * 6
    said = tiny.snakemake()
    assert len(tiny.runs()) == len(latest_plan(tiny.root).runs) == 2 * 7
    assert said.index("Planning round 1") < said.index("Writing the report")
    assert (said.count("Writing the report"), said.count("Report:")) == (1, 1)

    # A damaged record is made again, alone, and so is a damaged page.
    before, page = times(tiny), tiny.root / "report/tiny/index.html"
    victim = tiny.runs()[-1]
    curve = (victim / "curve.csv").read_bytes()
    (victim / "curve.csv").write_bytes(curve[:-40])
    page.write_bytes(b"")
    assert "damaged" in tiny.rrm("status")
    said = tiny.snakemake()
    assert f"Damaged record: {victim / 'curve.csv'}" in said
    assert "missing or altered" in said
    assert (victim / "curve.csv").read_bytes() == curve
    assert "Verdicts" in page.read_text()
    assert [run for run, time in times(tiny).items() if time != before[run]] == [victim]

    tiny.run("snakemake", "publish", "--cores", "2")
    assert len(published.read_index(tiny.root).runs) == 2 * 7
