"""`dvc exp run`, which edits params.yaml and may work in a copy of the tree."""

import shutil

import pytest
from dvc.utils.hydra import apply_overrides
from pandas import json_normalize

from tests.studies_on_disk import CHECKOUT, Study


@pytest.mark.parametrize(
    "key",
    [
        "methods.ppo-frame.evaluate.steps",
        "methods.sac-tru.bonus.passes",
        "panels.ablations.reward-off.seeds",
    ],
)
def test_setting_a_shipped_value_changes_it_and_no_other(study, key):
    def values():
        return json_normalize(study.params().file.data).iloc[0].to_dict()

    before = values()
    apply_overrides(study.root / "params.yaml", [f"{key}=7"])
    changed = {name: x for name, x in values().items() if x != before[name]}
    assert changed == {key: 7}
    assert study.params().file.shared == ()


def test_an_experiment_refuses_aliases(study):
    study.replace("  ppo: {agent: ppo}\n", "  ppo: &a {agent: ppo}\n  twin: {<<: *a, group: b}\n")
    line = (study.root / "params.yaml").read_text().split("&a {")[0].count("\n") + 1
    study.replace("group: b", "group: ablations")
    command = ("snakemake", "-n", "--config", "groups=memories")
    told = study.run(*command, status=2, DVC_EXP_NAME="trial")
    assert f"params.yaml has on lines {line}." in told


def test_a_temporary_experiment_runs_its_own_copy_of_the_code(tmp_path):
    study = Study.create(tmp_path)  # `dvc exp` fails in a path that isn't ASCII
    shutil.copy(CHECKOUT / "dvc.yaml", study.root)
    (study.root / "rrm").mkdir()
    (study.root / "rrm/__init__.py").write_text("raise SystemExit(f'Imported {__file__}')")
    study.env["DVC_SITE_CACHE_DIR"] = str(study.root / ".rrm/dvc-site")
    for command in (["init"], ["add", "."], ["commit", "-m", "A checkout"]):
        study.git(*command)
    output = study.start("dvc", "exp", "run", "--temp").communicate()[0]
    assert f"Imported {study.root}/.dvc/tmp/exps/" in output
