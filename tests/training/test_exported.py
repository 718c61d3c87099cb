"""A job that trains the program which planning exported."""

import os
import subprocess
import sys

import pytest

from rrm.probing.programs import fingerprint
from rrm.records.hashing import with_packages
from rrm.training import exported, storage
from rrm.training.trainer import Trainer
from tests.builders import TINY_AGENTS, compiled, finish, make_config, same

EVALUATE = {"envs": [{}, {"length": 5}], "steps": 20, "num_envs": 2}


def config_with(entropy):
    agent = ("ppo", TINY_AGENTS["ppo"] | {"entropy": entropy})
    others = {"memory": ("tru", {"size": 4}), "stack": ("adaptive", {"size": 2})}
    task, bonus = ("tmaze", {"length": 3}), ("rnd", {"width": 4})
    return make_config(task, agent, bonus, evaluate=EVALUATE, **others)


@pytest.fixture(scope="module")
def kept():
    """The arguments of `load` for a config, whose program was exported at another entropy."""
    found, config = fingerprint(config_with(0.01).model_dump()), config_with(0.2)
    values = config.flat()
    return config, with_packages(found["digest"]), [values[key] for key in found["knobs"]]


def test_it_gives_the_traced_program_s_record_and_continues_its_checkpoint(kept, tmp_path):
    config, *key = kept
    traced, loaded, resumed = (
        compiled(config),
        *(Trainer(config, exported.load(*key)) for _ in range(2)),
    )
    loaded.start()
    resumed.start()
    traced.advance(1)
    storage.save_checkpoint(tmp_path / "saved.npz", traced, {"hash": "h"})
    storage.load_checkpoint(tmp_path / "saved.npz", resumed, "h")
    fields, curve, weights = storage.outcome(finish(traced))
    for trainer in (loaded, resumed):
        found = storage.outcome(finish(trainer))
        assert (repr(found[0]), found[1], [*found[2]]) == (repr(fields), curve, [*weights])
        assert same(found[2], weights)


def test_it_needs_neither_the_tasks_nor_the_learners(kept):
    script = f"""
import sys
from rrm.pipeline import jobs
from rrm.training import exported, runner
assert exported.load(*{kept[1:]!r})
assert not {{"gymnax", "optax", "pandas", "rrm.agents.ppo"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_damaged_file_is_passed_over_and_the_least_used_ones_go(kept, tmp_path, monkeypatch):
    content = exported._path(kept[1]).read_bytes()
    monkeypatch.setenv("RRM_CACHE", str(tmp_path))
    monkeypatch.setattr(exported, "MOST_KEPT", 2)
    (folder := tmp_path / "programs").mkdir()
    for age, name in enumerate("abc"):
        (folder / f"{name}.npz").write_bytes(content[:-99] if name == "b" else content)
        os.utime(folder / f"{name}.npz", (0, 1000 - age))
    assert exported.load("b", kept[2]) is exported.load("missing", kept[2]) is None
    assert exported.load("c", kept[2]).steps_per_iteration == 60
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c"]
