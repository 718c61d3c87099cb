"""Whatever a user's code reads, a run's hash is that of the program that trains."""

import os
from pathlib import Path

import jax
import numpy as np
import optax
import pandas as pd
import pytest

import rrm
from rrm.config.errors import UserError
from rrm.identity import identities, workers
from tests.identity.mutable import Mutable
from tests.processes import forget_own_code
from tests.studies_on_disk import copy_source

BONUS = """
import importlib
import os
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from rrm.bonuses.base import Bonus

{top}


def from_host(function, x):
    return jax.pure_callback(lambda x: np.float32(function(x)), x, x)


class Mine(Bonus):
    {declaration}

    def rewards(self, state, sequence):
        ones = jnp.ones(sequence.shape)
        return {score}, ()
"""
ARMS = """
import jax.numpy as jnp
import numpy as np
from gymnax.environments import spaces

from rrm.envs.task import Task


class Arms(Task):
    def __init__(self, options):
        super().__init__(options)
        self.payouts = np.loadtxt("payouts.csv", delimiter=",", dtype=np.float32)

    def begin(self, key):
        return jnp.int32(0)

    def advance(self, key, state, action):
        return state + 1, jnp.asarray(self.payouts)[action], state >= 0

    def view(self, state):
        return jnp.ones(1)

    def action_space(self, params):
        return spaces.Discrete(4)

    def observation_space(self, params):
        return spaces.Box(0.0, 1.0, (1,))
"""
COMPUTATION = """
import pandas as pd

import mylib
from rrm.computations.base import Computation


class Mine(Computation):
    {declaration}

    def compute(self):
        return {{"t": pd.DataFrame({{"x": [mylib.f(1) + int(open("data.txt").read())]}})}}


class Child(Mine):
    pass
"""


def with_bonus(study, score, top="", declaration=""):
    study.write("mine.py", BONUS.format(top=top, score=score, declaration=declaration))
    study.set("methods/mine", {"agent": "ppo", "bonus": {"name": "mine:Mine", "scale": 1}})
    return study


def with_library(study, factor):
    """`mylib` re-exports a function of one of its modules."""
    study.write("mylib/__init__.py", "from .core import f")
    study.write("mylib/core.py", f"def f(x):\n    return x * {factor}\n")


def trained(**arguments):
    forget_own_code()
    return rrm.train("clock", "mine", **arguments)


def same_size_and_time(study, _):
    path = study.root / "mine.py"
    before = path.stat()
    study.replace("ones * 1.0", "ones * 5.0", "mine.py")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def relink(study, _):
    (study.root / "latest.txt").unlink()
    (study.root / "latest.txt").symlink_to("five.txt")


CHANGES = {
    "variable": ("float(os.environ.get('MY_K', 1))", lambda _, patch: patch.setenv("MY_K", "5")),
    "exists": ("(1 + Path('x.npy').exists())", lambda study, _: study.write("x.npy", "")),
    "glob": ("(1 + len([*Path().glob('*.goal')]))", lambda study, _: study.write("a.goal", "")),
    "symlink": ("float(Path('latest.txt').resolve().read_text())", relink),
    "data": ("float(Path('one.txt').read_text())", lambda study, _: study.write("one.txt", "5")),
    "size and time": ("1.0", same_size_and_time),
    "computed import": (
        "importlib.import_module('hel' + 'pers.weights').K",
        lambda study, _: study.write("helpers/weights.py", "K = 5"),
    ),
    "entry of a table": (
        "jnp.asarray(np.load('table.npy'))[ones.astype(int)]",
        lambda *_: np.save("table.npy", np.arange(200_000) == 123_456),
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_whatever_a_bonus_reads_counts(code, monkeypatch, kind):
    factor, change = CHANGES[kind]
    for name, text in {"one.txt": "1", "five.txt": "5", "helpers/weights.py": "K = 1"}.items():
        code.write(name, text)
    (code.root / "latest.txt").symlink_to("one.txt")
    np.save("table.npy", np.zeros(200_000, bool))
    before = with_bonus(code, f"ones * {factor}").hash_of("mine")
    change(code, monkeypatch)
    assert code.hash_of("mine") != before


def test_each_study_and_each_seed_trains_what_its_own_code_reads(tmp_path, monkeypatch):
    score = "ones * float(Path('../k.txt').read_text()) * float(os.environ['MY_K'])"
    runs = []
    for folder, in_file, in_variable, seed in [("a", 1, 1, 0), ("b", 5, 1, 0), ("a", 1, 5, 1)]:
        study = with_bonus(Mutable.create(tmp_path / folder / "study"), score)
        study.write("../k.txt", str(in_file))
        monkeypatch.chdir(study.root)
        monkeypatch.setenv("MY_K", str(in_variable))
        runs.append(trained(seed=seed))
    assert [run.final["bonus"] for run in runs] == pytest.approx([1, 5, 5])
    assert runs[0].fingerprint not in (runs[1].fingerprint, runs[2].fingerprint)


def test_a_harmless_edit_or_a_print_in_a_users_file_retrains_nothing(code):
    before = with_bonus(code, "ones").hash_of("mine")
    printing = "(jax.debug.print('{}', ones), ones)[1]"
    assert with_bonus(code, printing, "UNUSED = 1  # a note").hash_of("mine") == before


def test_a_changed_copy_of_a_library_counts(code):
    before = code.hash_of("ppo")
    copy_source(Path(optax.__file__).parent, code.root / "optax")
    assert code.hash_of("ppo") == before
    adam = "optax/_src/transform.py"
    code.replace("m / (jnp.sqrt(v + eps_root)", "-m / (jnp.sqrt(v + eps_root)", adam)
    assert code.hash_of("ppo") != before


def test_a_callback_that_declares_nothing_is_never_taken_as_unchanged(code, capsys):
    with_library(code, 1)
    with_bonus(code, "from_host(mylib.f, ones)", "import mylib")
    assert code.hash_of("mine") != code.hash_of("mine")
    assert "declare the `inputs`" in capsys.readouterr().err


def test_a_declared_callback_counts_by_its_inputs_and_the_source_that_it_reaches(code):
    code.write("data/k.txt", "1")
    with_library(code, 1)
    with_bonus(code, "from_host(mylib.f, ones)", "import mylib", "inputs = ['data']")
    first = code.hash_of("mine")
    code.append("\n\ndef unused(x: int):  # a note\n    return x\n", "mylib/core.py")
    assert code.hash_of("mine") == first
    with_library(code, 5)
    second = code.hash_of("mine")
    code.write("data/k.txt", "5")
    assert len({first, second, code.hash_of("mine")}) == 3


def test_old_code_in_a_running_process_never_trains_under_the_new_codes_hash(code):
    with_library(code, 1)
    with_bonus(code, "from_host(mylib.f, ones)", "import mylib", "inputs = ()")
    first = trained()
    with_library(code, 5)
    still_old = rrm.train("clock", "mine")
    new = trained()
    assert [run.final["bonus"] for run in (first, still_old, new)] == pytest.approx([1, 1, 5])
    assert new.hash not in (first.hash, still_old.hash)


@pytest.mark.parametrize(
    ("name", "declaration", "is_kept"),
    [("Mine", "", False), ("Mine", "inputs = ['data.txt']", True), ("Child", "inputs = ()", False)],
)
def test_a_computation_reruns_unless_it_declares_inputs_that_are_unchanged(
    code, name, declaration, is_kept
):
    code.write("my_sums.py", COMPUTATION.format(declaration=declaration))
    code.set("scales/tiny/computations/sums", f"my_sums:{name}")

    def computed(factor, data):
        with_library(code, factor)
        code.write("data.txt", data)
        (item,) = code.work(groups="sums").computations
        return item.hash, pd.read_csv(item.directory / "t.csv")["x"][0]

    hashes, values = zip(*map(computed, [1, 1, 500, 500], "0007"), strict=True)
    assert values == (1, 1, 500, 507)
    assert (hashes[0] == hashes[1]) == is_kept


def test_a_declared_input_that_is_missing_is_named(code):
    with_library(code, 1)
    code.write("my_sums.py", COMPUTATION.format(declaration="inputs = ['dta.txt']"))
    code.set("scales/tiny/computations/sums", "my_sums:Mine")
    with pytest.raises(UserError, match=r"declares the input dta\.txt, which doesn't exist"):
        code.plan(groups="sums")


@pytest.fixture
def arms(code):
    code.write("my_task.py", ARMS)
    code.write("payouts.csv", "1,0,0,0")
    code.set("envs/arms", {"env": "my_task:Arms"})
    code.set("scales/tiny/panels/mine", {"own": {"envs": "arms", "methods": "ppo"}})
    return code


def test_a_tasks_data_changes_its_runs_and_its_random_score(arms):
    hashes, scores = [], []
    for payouts in ("1,0,0,0", "1,1,1,0.9"):
        arms.write("payouts.csv", payouts)
        path, plan = arms.plan_file(), arms.plan()
        (summary,) = plan.computations
        arms.job("compute", path, summary.directory / "study.json")
        hashes.append((plan.runs[0].hash, plan.runs[0].identity.task_digest))
        scores.append(pd.read_csv(summary.directory / "random.csv")["return"].mean())
    assert scores == [pytest.approx(0.25, abs=0.05), pytest.approx(0.975, abs=0.01)]
    assert not set(hashes[0]) & set(hashes[1])


def test_an_unchanged_task_is_traced_again_but_not_its_programs(arms, monkeypatch):
    before = arms.hashes()
    monkeypatch.setattr(identities, "examine_program", None)
    assert arms.hashes() == before


def test_a_flag_that_a_process_has_set_is_in_the_hash_of_what_it_trains(code):
    with jax.default_matmul_precision("highest"):
        run = rrm.train("clock", "ppo")
    assert run.hash != code.hash_of("ppo") == rrm.train("clock", "ppo").hash


def test_a_flag_that_a_file_sets_changes_no_other_run(code, tmp_path, monkeypatch):
    plain = code.hash_of("ppo")
    monkeypatch.setenv("RRM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(identities, "answer_all", workers.answer_all)
    with_bonus(code, "ones", "jax.config.update('jax_default_matmul_precision', 'highest')")
    code.set("scales/tiny/panels/mine", {"both": {"envs": "clock", "methods": "mine,ppo"}})
    try:
        assert code.plan().runs[1].hash == plain
    finally:  # planning has imported that file, for its options
        jax.config.update("jax_default_matmul_precision", None)


def test_code_that_ends_python_is_named(code, monkeypatch):
    monkeypatch.setattr(identities, "answer_all", workers.answer_all)
    with pytest.raises(UserError, match="ended Python while it was being traced"):
        with_bonus(code, "os._exit(7)").hash_of("mine")


def test_reading_results_traces_nothing_even_with_an_empty_cache(code, tmp_path, monkeypatch):
    run = rrm.train("clock", "ppo")
    code.set("methods/never-ran", {"agent": "ppo", "bonus": "nowhere:Bonus"})
    code.set("scales/tiny/panels/mine/broken", {"envs": "clock", "methods": "never-ran"})
    monkeypatch.setenv("RRM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(identities, "answer_all", None)
    assert rrm.load_results()[["hash", "scales"]].to_numpy().tolist() == [[run.hash, "tiny"]]
    assert "all 1 0 0 0 0" in " ".join(code.rrm("status", "--methods", "ppo").split())
