"""Which runs a change makes new. A run trains exactly when its directory is new."""

import os
import shutil

import pytest

from rrm.config import identity, sources
from tests.studies_on_disk import CHECKOUT


@pytest.fixture
def retrained(study, monkeypatch):
    """Edits the study's own copy of the package, and returns what is new since the start."""
    shutil.copytree(CHECKOUT / "rrm", study.root / "rrm")
    monkeypatch.setattr(sources, "_PACKAGE_PARENT", study.root)
    before = {run.directory for run in study.plan(scale="quick").runs}

    def new(**selection):
        plan = study.plan(scale="quick", **selection)
        return [run.config for run in plan.distinct_runs if run.directory not in before]

    return new


def edit(study, file):
    with (study.root / "rrm" / file).open("a") as source:
        source.write("\nEDITED = True\n")


def test_comments_docstrings_the_report_and_file_times_retrain_nothing(study, retrained):
    study.replace(
        "class PPO(Agent):", 'class PPO(Agent):  # a note\n    """New."""\n', "rrm/agents/ppo.py"
    )
    study.replace("Width of every layer.", "Units.", "rrm/config/schemas/ppo.py")
    study.replace("methods:", "# a note\nmethods:")
    for file in (
        "report/exploration.py",
        "pictures/worlds.py",
        "config/registry.py",
        "cli/views.py",
    ):
        edit(study, file)
    for path in study.root.rglob("*.py"):
        os.utime(path, (0, 0))
    assert retrained() == []


def test_a_change_undone_retrains_nothing(study, retrained):
    study.replace("PRIZE = 10.0", "PRIZE = 11.0", "rrm/envs/rocksample.py")
    assert len(retrained()) == 24
    study.replace("PRIZE = 11.0", "PRIZE = 10.0", "rrm/envs/rocksample.py")
    assert retrained() == []


def test_an_environments_option_retrains_its_runs(study, retrained):
    study.replace("clock: {}", "clock: {env: {slip: 0.2}}")
    assert [config.task for config in retrained()] == ["clock"] * 24


@pytest.mark.parametrize(
    ("file", "affected"),
    [
        ("envs/raycast.py", lambda config: config.task == "my-way-home"),
        ("agents/sac.py", lambda config: config.agent["name"] == "sac"),
        ("config/schemas/sac.py", lambda config: config.agent["name"] == "sac"),
        ("memories/tru.py", lambda config: config.method.endswith("-tru")),
        ("bonuses/icm.py", lambda config: config.method.endswith("-icm")),
        ("training/experiment.py", lambda config: True),
    ],
)
def test_source_retrains_the_runs_that_import_it(study, retrained, file, affected):
    edit(study, file)
    expected = [run.config for run in study.plan(scale="quick").runs if affected(run.config)]
    assert retrained() == expected != []


def test_a_bonus_scale_leaves_the_plain_agents_alone(study, retrained):
    study.replace("bonus: {scale: 0.01}", "bonus: {scale: 0.02}")
    assert len(retrained()) == 20
    assert not {"ppo", "sac"} & {config.method for config in retrained()}


def test_another_seed_or_method_trains_only_the_new_runs(study, retrained):
    assert [config.seed for config in retrained(seeds=3, groups="exploration")] == [2] * 48
    study.replace(
        "  sac: {agent: sac}", "  sac: {agent: sac}\n  new: {agent: ppo, bonus: cfn, memory: trace}"
    )
    assert [config.method for config in retrained()] == ["new"] * 8


def test_a_new_jax_retrains_everything(study, retrained, monkeypatch):
    monkeypatch.setattr(identity, "package_versions", lambda: {"jax": "99"})
    assert len(retrained(groups="exploration")) == 96
