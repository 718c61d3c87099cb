"""Rows and classes that Python gives, and what a run shows of itself."""

import importlib
import subprocess
import sys
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import rrm
from rrm.bonuses.base import Bonus
from rrm.bonuses.rnd import RND
from rrm.config import given, live, params
from rrm.config.errors import UserError
from rrm.envs.clock import Clock
from rrm.identity.examine import identify_here
from rrm.pipeline.handover import hand_over
from rrm.pipeline.single import configure
from rrm.planning.grid import Planner
from rrm.planning.tuning import searches
from rrm.records.run import read_run

WEIGHT = 1.0


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weighted(carry, reward):
    return carry, WEIGHT * reward


def paying(amount):
    class Mine(Bonus):
        def rewards(self, state, sequence):
            return amount + jax.lax.scan(weighted, (), sequence.steps.reward)[1], ()

        def metrics(self, state, sequence):
            starts = sequence.steps.start
            return {
                "amount": amount,
                "start": starts,
                "patchy $x$": jnp.where(starts.cumsum(1) % 2, jnp.nan, 7.0),
                "never": jnp.inf,
            }

    return Mine


def test_a_run_has_what_its_bonus_logs_and_shows_it():
    parts = {"a": paying(2.0), "b": paying(3.0)}  # two classes of one name
    row = {"agent": "ppo", "bonus": {"name": "sum", "of": parts, "scale": np.float32(0.5)}}
    run = rrm.train("clock", row, scale="smoke")
    frame = run.to_frame()
    assert not run.diverged
    assert list(frame["step"]) == list(range(256, 4097, 256))
    expected = {"a/amount": 2, "b/amount": 3, "a/start": 0, "a/patchy $x$": 7}
    assert {name: set(frame[f"bonus/{name}"]) for name in expected} == {
        name: {value} for name, value in expected.items()
    }
    assert frame["bonus/a/never"].isna().all()
    assert run.final["bonus/b/amount"] == 3

    (ax,) = read_run(run.directory).plot(run, metrics="bonus/b/amount").axes
    assert [set(line.get_ydata()) for line in ax.lines] == [{3}, {3}]
    assert "ppo-sum on clock, seed 0: 4,096 steps" in run._repr_html_()
    with pytest.raises(UserError, match=r"no 'retrun'. Did you mean 'return'"):
        run.plot(metrics="retrun")


def test_a_hash_follows_the_code_and_the_variables_of_a_class_and_not_its_name(monkeypatch):
    def fingerprint(bonus):
        config = configure("clock", {"agent": "ppo", "bonus": bonus}, scale="smoke")
        return identify_here(config, "")[0].fingerprint

    monkeypatch.setattr("rrm.identity.examine._check_own", lambda *_: None)
    mine = paying(1.0)
    before = fingerprint(mine)
    assert fingerprint(paying(1.0)) == before
    monkeypatch.setitem(globals(), "WEIGHT", 2.0)  # JAX has already traced what reads it
    assert fingerprint(mine) != before


def test_another_process_gets_the_loaded_code_and_not_its_edited_files(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text("def value():\n    return 1\n")
    (tmp_path / "idea.py").write_text(
        "import helper\nclass Idea:\n    value = lambda: helper.value()"
    )
    monkeypatch.syspath_prepend(tmp_path)
    name = given.name_of(importlib.import_module("idea").Idea)
    (tmp_path / "helper.py").write_text("def value():\n    return 2222\n")
    load = [
        sys.executable,
        "-c",
        f"from rrm.config import live; print(live.load({name!r}).value())",
    ]
    assert (
        b"was a class of another Python process" in subprocess.run(load, capture_output=True).stderr
    )
    hand_over({"methods": {"idea": {"bonus": name}}})
    assert subprocess.check_output(load) == b"1\n"


def test_a_class_that_cannot_reach_the_jobs_is_refused_before_any_training():
    class Locked(paying(1.0)):
        lock = threading.Lock()

    with pytest.raises(UserError, match=r"Locked can't be sent .*lock"):
        rrm.compare({"agent": "ppo", "bonus": Locked})


@pytest.mark.parametrize(
    ("row", "label"),
    [
        ({"agent": "ppo", "bonus": paying(1)}, "ppo-mine"),
        ({"agent": "ppo", "bonus": RND, "memory": {"name": "tru"}}, "ppo-rnd-tru"),
        ({"agent": "ppo", "bonus": "e3b"}, "ppo-e3b"),  # that very row
        ({"agent": "ppo", "bonus": {"name": "e3b", "width": 8}}, "ppo-e3b-mine"),
        ({"extends": "rnd-tru", "steps": 5}, "rnd-tru-mine"),
    ],
)
def test_a_new_row_never_takes_the_label_of_another(row, label):
    assert configure("clock", row).method == label


def test_a_task_may_be_a_class():
    class Slow(Clock):
        pass

    assert configure(Clock, "ppo") == configure("clock", "ppo")
    config = configure(Slow, "ppo", set={"bonus": paying(1)})
    assert (config.task, live.load(config.env["name"])) == ("slow", Slow)


@pytest.mark.parametrize(
    ("method", "more", "message"),
    [
        (RND, {}, "method: should be a row's label .* or a row such as"),
        ({"bonus": "rnd"}, {}, "^methods.rnd: needs an agent"),
        (
            {"agent": "ppo", "bonsu": "rnd"},
            {},
            "^methods.ppo-mine.bonsu: unknown key. Did you mean",
        ),
        ({"agent": "ppo", "bonus": object()}, {}, "a component's class itself"),
        ({"agent": "ppo", "bonus": dict}, {}, "must be a subclass of rrm.bonuses.base.Bonus"),
        ({"agent": "ppo", "bonus": "icm"}, {"name": "rnd-tru"}, "another row 'rnd-tru'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, method, more, message):
    with pytest.raises(UserError, match=message):
        rrm.train("clock", method, **more)
    assert not list(tmp_path.iterdir())


def test_a_subclass_is_tuned_over_its_parents_ranges_and_those_of_its_row():
    class Mine(RND):
        pass

    row = {"agent": "ppo", "bonus": Mine, "memory": "tru", "tuning": {"memory.gain": [0.1, 1]}}
    study, label = given.with_method(params.nearest(), row)
    ((search,),) = searches(
        Planner(study, {"scale": "standard", "envs": "clock", "methods": label})
    )
    tried = {"agent.entropy", "bonus.scale", "bonus.learning_rate", "memory.gain"}
    assert [trial.point.keys() for trial in search.trials] == [tried] * 24


def test_the_package_lists_only_its_public_names():
    assert dir(rrm) == sorted(rrm.__all__)
