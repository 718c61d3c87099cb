"""No command loses a file, and a damaged record is named and made again."""

import json
import os
from dataclasses import replace
from unittest import mock

import pytest

import rrm
from rrm.analysis.published import Published
from rrm.identity.identities import Identities
from rrm.pipeline import derived
from rrm.pipeline.invocation import Invocation
from rrm.records import files, published
from rrm.records.plan import Workers, run_directory
from rrm.records.run import read_run
from tests.baselines_on_disk import publish_scores
from tests.records_on_disk import write_flat
from tests.studies_on_disk import untraced

TRAIN = ("train", "--env", "clock", "--method", "ppo")
ONE_METHOD = {"groups": "exploration", "envs": "clock", "methods": "ppo"}


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


@pytest.fixture
def with_three_runs(study):
    """The first is current, the second is of older code, and the third is in no plan."""
    with untraced():
        (run,) = study.plan(**ONE_METHOD).runs
        longer = run.config.model_copy(update={"steps": 5000})
        runs = [run]
        for config, run_hash in ((run.config, "0" * 12), (longer, "1" * 12)):
            runs.append(replace(run, config=config, directory=run_directory(config, run_hash)))
        yield [write_flat(study.root, run, 0.5).directory for run in runs]


def test_prune_lists_only_what_has_been_replaced(study, with_three_runs):
    current, older, unplanned = (x.name for x in with_three_runs)
    said = study.rrm("prune")
    assert f"{older}: a newer run has replaced it" in said
    assert current not in said and unplanned not in said
    assert f"{unplanned}: no scale has its settings" in study.rrm("prune", "--unplanned")
    assert len(study.runs()) == 3


def test_under_other_flags_prune_takes_nothing(study, with_three_runs):
    usual = Identities.of

    def with_other_flags(self, config):
        return replace(usual(self, config), fingerprint="other")

    with mock.patch.object(Identities, "of", with_other_flags):
        assert "Nothing has been replaced" in study.rrm("prune", "--delete")
    assert len(study.runs()) == 3


def test_what_prune_removes_comes_back_and_replaces_nothing(study, with_three_runs):
    current, older, unplanned = with_three_runs
    (older / "notes.txt").write_text("mine")
    before = contents(study.root / "results")
    study.rrm("prune", "--delete")
    assert study.runs() == sorted([current, unplanned])
    study.rrm("prune", "--unplanned", "--delete")
    assert study.runs() == [current]
    assert "Restored 2 folders" in study.rrm("prune", "--restore")
    assert contents(study.root / "results") == before
    study.rrm("prune", "--delete")
    older.mkdir()
    assert "stays, since it has been made again" in study.rrm("prune", "--restore")
    assert [x.read_text() for x in study.root.glob(".rrm/pruned/**/notes.txt")] == ["mine"]


def test_prune_keeps_a_run_of_a_task_that_no_scale_names(study):
    study.rrm("train", "--env", "gymnax:CartPole-v1", "--method", "ppo")
    study.rrm("prune", "--delete")
    assert len(study.runs()) == 1


@pytest.mark.parametrize("name", ["curve.csv", "weights.npz", "run.json"])
def test_out_overwrites_no_file(study, name):
    study.write(f"mine/{name}", "x")
    assert f"mine/{name}" in study.rrm(*TRAIN, "--out", "mine", status=2)
    assert list(contents(study.root / "mine").values()) == [b"x"]


def test_out_goes_on_after_a_full_disk_that_it_names(study):
    def full(file, **arrays):
        raise OSError(28, os.strerror(28))

    with mock.patch.object(files.np, "savez", full):
        said = study.rrm(*TRAIN, "--out", "mine", status=1)
    assert f"Error: {study.root}/mine/weights.npz: No space left on device" in said
    study.rrm(*TRAIN, "--out", "mine")
    assert read_run(study.root / "mine").record["status"] == "finished"


def test_a_replay_replaces_only_an_earlier_replay(study):
    study.rrm(*TRAIN, "--out", "mine")
    study.write("mine.gif", "x")
    assert "mine.gif exists" in study.rrm("replay", "mine", "--out", "mine.gif", status=2)
    assert (study.root / "mine.gif").read_text() == "x"
    for steps in (1, 2):
        study.rrm("replay", "mine", "--steps", steps)


def test_a_file_beside_the_stamps_stays(study):
    study.write("stamp/0123456789ab", "")
    study.write("stamp/notes.txt", "mine")
    derived.remove_stamps(study.root / "stamp")
    assert list(contents(study.root / "stamp").values()) == [b"mine"]


def without_two_runs(text, **changed):
    stored = json.loads(text)
    return json.dumps(stored | {"runs": stored["runs"][:3]} | changed)


DAMAGES = {
    "cut short": lambda text: text[:500],
    "an edited score": lambda text: text.replace('"return": 0.', '"return": 9.', 1),
    "runs removed": without_two_runs,
    "runs removed from format 1": lambda text: without_two_runs(text, format=1),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_published_condition_is_named_set_aside_and_made_again(study, damage, capsys):
    study.set("scales/smoke/seeds", 5)
    folder = publish_scores(study, {"ppo": 0.5})
    (manifest,) = folder.glob("**/cell.json")
    damaged = DAMAGES[damage](manifest.read_text())
    manifest.write_text(damaged)
    with pytest.raises(files.DamagedError, match=r"damaged: .*cell.json.*`snakemake publish`"):
        rrm.load_results(folder)
    with untraced(), mock.patch("rrm.pipeline.invocation._take_lock"):
        planned = Invocation(ONE_METHOD, False, Workers()).round("publish", 0).planned
    assert "Damaged record" in capsys.readouterr().err
    assert [x.read_text() for x in study.root.glob(".rrm/damaged/*/cell.json")] == [damaged]
    assert str(manifest.relative_to(study.root)) in planned.products


def test_a_manifest_that_an_editor_laid_out_anew_is_whole(study):
    folder = publish_scores(study, {"ppo": 0.5})
    (manifest,) = published.manifests(study.root)
    text = json.dumps(json.loads(manifest.read_text()), indent=4, sort_keys=True)
    manifest.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert len(Published(study.root, folder).runs) == 1
