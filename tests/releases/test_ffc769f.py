"""Release 0.1's promises, on a study that it wrote itself (make_study.sh): what was written against
it keeps working, and what it stored opens whole."""

import runpy
import tarfile
from pathlib import Path
from pkgutil import resolve_name

import jax
import pandas as pd
import pytest

import rrm
from rrm.analysis.published import Published
from rrm.analysis.verdicts import judge
from rrm.pipeline.prune import find_stale
from rrm.pipeline.single import configure
from rrm.records.run import read_run
from rrm.testing import check_bonus, check_env, check_memory
from rrm.training.storage import load_weights, to_arrays
from tests.studies_on_disk import Study

OFFERED = {
    "rrm": "train load_results envs.make memories.tru_step testing.CheckError",
    "rrm.bonuses.base": "Bonus",
    "rrm.memories.base": "Memory",
    "rrm.envs.task": "Task",
    "rrm.config.schemas.base": "BonusOptions MemoryOptions EnvOptions Rate Weight Share Count",
    "rrm.core.types": "Array Sequence Tree",
}
FLAGS = {
    "train": "--env --method --seed --steps --scale --set --out --device",
    "status": "--scale --studies --envs --methods --seeds",
    "replay": "--out --seed --steps --greedy",
    "sync": "--rebuild",
    "ui": "--port",
    "prune": "--delete",
    "verify": "--today",
    "list": "",
    "report": "",
    "init": "",
}


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("ffc769f.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return Study(tmp_path)


def stored(study):
    """All but the summary, which is of the latest invocation."""
    files = (path for path in study.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "summary" not in path.parts}


def test_its_names_and_flags_are_still_offered():
    import typer

    from rrm.cli.commands import app
    from rrm.config.schemas.clock import ClockOptions
    from rrm.envs.clock_solver import solve

    for module, names in OFFERED.items():
        assert all(resolve_name(f"{module}:{name}") for name in names.split())
    commands = typer.main.get_command(app).commands
    for name, flags in FLAGS.items():
        assert set(flags.split()) <= {flag for x in commands[name].params for flag in x.opts}
    assert solve(ClockOptions(horizon=2, modulus=5)).random_success == 0.25


def test_its_examples_pass_the_checks(old):
    check_bonus(runpy.run_path("examples/simhash.py")["SimHash"])
    check_memory(runpy.run_path("examples/echo_state.py")["EchoState"])
    check_env(runpy.run_path("examples/combination_lock.py")["CombinationLock"])


def test_its_runs_load_as_they_did_and_none_is_stale(old):
    now, then = rrm.load_results().drop(columns="directory"), pd.read_csv("loaded.csv")
    now.to_csv("now.csv", index=False)
    now = pd.read_csv("now.csv")[then.columns]
    now.loc[now.method == "sac-tru", "agent.layer_norm"] = float("nan")  # PPO's alone, then
    pd.testing.assert_frame_equal(now, then)
    assert list(find_stale(old.params())) == []
    old.replace("memory: {size: 8}", "memory: {size: 9}")
    stale = {x.directory.parent.name for x in find_stale(old.params())}
    assert stale == {"rnd-tru", "sac-tru"}


def test_its_settings_and_tuning_choices_give_the_configs_that_they_gave(old):
    made = [read_run(directory).config for directory in old.runs()]
    planned = [cell.config for cell in old.conditions()]
    assert len(planned) == len([config for config in made if config.seed == 0])
    for config in planned:  # it may have newer options
        assert any(x.flat().items() <= config.flat().items() for x in made)
    assert configure("clock", "rnd-tru").bonus["scale"] in (0.001, 1)  # a trial's, not the file's


@pytest.mark.parametrize("method", ["sac-tru", "simhash", "q-adaptive"])
def test_its_weights_load_whole(old, method):
    run = read_run(next(directory for directory in old.runs() if directory.parent.name == method))
    trainer, weights = load_weights(run)
    assert jax.tree.all(
        jax.tree.map(lambda a, b: (a == b).all(), to_arrays(weights), run.weights())
    )
    assert callable(trainer.parts.agent.act)


def test_its_published_records_open(old):
    published = Published(old.root)
    hashes = {read_run(x).hash for x in old.runs() if x.name.startswith("0-")}
    assert (set(published.runs), published.missing) == (hashes, {})
    assert published.computed("task", "clock")
    assert "supported" in {verdict.finding.outcome for verdict in judge(published)}
    old.run("rrm", "report")
    assert "made by release 0.1" in Path("report/published/README.md").read_text()


def test_its_workflow_runs_and_nothing_is_deleted_or_overwritten(old):
    before = stored(old)
    assert "Report:" in old.snakemake(
        "studies=exploration", "methods=simhash", "seeds_per_job=2", "seeds=2"
    )
    assert before.items() < stored(old).items()
    runs = rrm.load_results().query("method == 'simhash'")
    # The release's run is still there, and no longer counts beside today's.
    assert sorted(zip(runs.seed, runs.scales, strict=True)) == [(0, ""), (0, "smoke"), (1, "smoke")]
    assert list(find_stale(old.params())) == []
    for target in ("tune", "publish"):
        said = old.run("snakemake", target, "-n", "--config", "methods=ppo", "envs=clock")
        assert "Training ppo" in said
