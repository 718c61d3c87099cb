"""What a user's file can hide from a digest of its text, or from JAX."""

import jax
import pytest

from rrm.config.errors import UserError
from rrm.pipeline import single
from rrm.planning.identity import Identities
from rrm.probing import programs

BONUS = """
import importlib
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from rrm.bonuses.base import Bonus

{top}


class Mine(Bonus):
    def rewards(self, state, sequence):
        seen = sequence.steps.obs.reshape(*sequence.shape, -1)[..., 0].astype(float)
        return {score}, ()
"""
CALLBACK = "jax.pure_callback(on_host, jax.ShapeDtypeStruct(seen.shape, seen.dtype), seen)"


def hash_with(code, top, score):
    (code.root / "mine.py").write_text(BONUS.format(top=top, score=score))
    planner = code.planner()
    config = planner.config("clock", "ppo")
    own = config.model_copy(update={"bonus": config.bonus | {"name": "mine:Mine"}})
    return planner.identities.hashes(own, [0])[0]


def test_one_entry_of_a_large_constant_counts(code):
    table = "TABLE = np.arange(200_000, dtype=np.float32)\nTABLE[123_456] = {}"
    score = "jnp.asarray(TABLE)[seen.astype(int)]"
    assert hash_with(code, table.format(1), score) != hash_with(code, table.format(22), score)


@pytest.mark.parametrize("score", ["seen * WEIGHT", CALLBACK], ids=["traced", "callback"])
def test_a_data_file_counts(code, score):
    top = "WEIGHT = float(Path('weight.txt').read_text())\non_host = lambda x: x * WEIGHT"
    found = []
    for weight in ("1", "2", "1"):
        (code.root / "weight.txt").write_text(weight)
        found.append(hash_with(code, top, score))
    assert found[0] == found[2] != found[1]


def test_a_new_file_in_a_folder_that_it_lists_counts(code):
    (code.root / "mazes").mkdir()
    arguments = ("COUNT = len(list(Path('mazes').glob('*')))", "seen + COUNT")
    before = hash_with(code, *arguments)
    (code.root / "mazes/new.txt").touch()
    assert hash_with(code, *arguments) != before


@pytest.mark.thorough
def test_an_outside_package_counts_even_when_loaded_by_a_computed_name(
    code, tmp_path_factory, monkeypatch
):
    folder = tmp_path_factory.mktemp("site")
    monkeypatch.syspath_prepend(folder)
    found = []
    for weight in ("1.0", "22.0"):
        (folder / "outsider.py").write_text(f"WEIGHT = {weight}")
        found.append(
            hash_with(code, "x = importlib.import_module('out' + 'sider')", "seen * x.WEIGHT")
        )
    assert found[0] != found[1]


def test_a_helper_in_a_plain_folder_counts(code):
    (code.root / "helpers").mkdir()
    found = []
    for weight in ("1.0", "22.0"):
        (code.root / "helpers/weights.py").write_text(f"WEIGHT = {weight}")
        found.append(hash_with(code, "from helpers import weights", "seen * weights.WEIGHT"))
    assert found[0] != found[1]


def test_a_callback_counts_by_the_source_that_it_reaches(code):
    top = "POWER = {}\n\n\ndef on_host(x{}):\n    return np.asarray(x) ** POWER\n{}"
    before = hash_with(code, top.format(2, "", ""), CALLBACK)
    assert hash_with(code, top.format(2, ": np.ndarray", "UNUSED = 1"), CALLBACK) == before
    assert hash_with(code, top.format(33, "", ""), CALLBACK) != before


@pytest.mark.thorough
def test_a_file_that_sets_a_flag_changes_no_other_run(code):
    before = code.hash_of("ppo", agent__width=5)
    hash_with(code, "jax.config.update('jax_default_matmul_precision', 'highest')", "seen")
    code.append(f"\n# {code.root}\n", "rrm/agents/ppo.py")
    assert code.hash_of("ppo", agent__width=5) == before


def test_a_process_with_jax_agrees_with_planning_unless_it_has_set_a_flag(code):
    config, identities = single.configure("clock", "rnd-tru"), Identities(code.root)
    planned = identities.program(config)
    assert single.program_here(config, identities) == planned
    with jax.default_matmul_precision("highest"):
        assert programs.fingerprint(config.model_dump())["digest"] != planned["digest"]


def test_a_file_that_ends_python_is_named(code):
    with pytest.raises(UserError, match="ended Python with status 7"):
        hash_with(code, "import os\nos._exit(7)", "seen")
