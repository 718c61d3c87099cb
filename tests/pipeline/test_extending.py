"""The examples, used as the docs say: a file each, and an entry each in params.yaml."""

import pandas as pd
import pytest

import rrm
from rrm.config.errors import UserError
from rrm.pipeline import derived
from tests.studies_on_disk import CHECKOUT, copy_source

SIMHASH = {"agent": "ppo", "bonus": {"name": "examples.simhash:SimHash", "bits": 6}}
LOCK = {"env": {"name": "examples.combination_lock:CombinationLock", "digits": 3}}


@pytest.fixture
def extended(study):
    copy_source(CHECKOUT / "examples", study.root / "examples")
    study.set("methods/simhash", SIMHASH)
    study.set("envs/lock", LOCK)
    return study


def test_the_examples_reach_the_report(extended):
    echo = {"agent": "ppo", "bonus": "rnd", "memory": "examples.echo_state:EchoState"}
    agent = {
        "name": "examples.reinforce:Reinforce",
        "width": 8,
        "rollout": 8,
        "learning_rate": 0.03,
    }
    odds = {"name": "examples.clock_odds:ClockOdds", "horizons": [1, 2]}
    panel = {"envs": "lock", "methods": "echo,simhash", "question": "Which is <better>?"}
    extended.set("methods/echo", echo)
    extended.set("methods/reinforce", {"agent": agent, "steps": 50_000})
    extended.set("scales/smoke/groups", ["exploration"])
    extended.set("scales/smoke/computations", {"clock-odds": odds})
    extended.set("scales/smoke/panels/duel/first", panel)
    extended.set("scales/smoke/computations/bonus-map", {"envs": []})
    derived.write_report(
        extended.root, extended.work(envs="lock", methods="echo,simhash,reinforce")
    )
    assert "3 runs added" in extended.rrm("sync")

    tables = extended.root / "report/smoke/tables"
    returns = pd.read_csv(tables / "final-return.csv").set_index("method")["mean"]
    assert list(returns.index) == ["echo", "simhash", "reinforce"]
    assert returns["reinforce"] > 0.9  # a random policy opens the lock once in 27 tries
    # From 1 on the ring, one move sees 2 or 5, and either sum is a multiple of 3.
    # Two moves see 2 and then 1 or 3, or 5 and then 1 or 4. Only 1 + 5 + 4 is a multiple of 5.
    computed = pd.read_csv(tables / "computed-clock-odds-odds.csv")
    assert computed.to_numpy().tolist() == [[1, 1, 1], [2, 0.25, 0.81]]
    differences = pd.read_csv(tables / "group-duel-first-differences.csv")
    assert list(differences["comparison"]) == ["simhash − echo"]
    assert (
        "Which is &lt;better&gt;?" in (extended.root / "report/smoke/group-duel.html").read_text()
    )


def test_a_renamed_row_keeps_its_run_under_its_new_name(extended):
    run = rrm.train("lock", "simhash")
    extended.replace("simhash:\n", "hashed:\n")
    extended.set("scales/smoke/only_envs", ["lock"])
    extended.set("scales/smoke/only_methods", ["hashed"])
    again = rrm.train("lock", "hashed")
    assert (again.directory, again.config.method) == (run.directory, "hashed")
    assert extended.root / extended.plan(groups="exploration").runs[0].directory == run.directory
    assert rrm.load_results()[["method", "scales"]].to_numpy().tolist() == [["hashed", "smoke"]]


@pytest.mark.parametrize(
    ("old", "new", "file", "message"),
    [
        ("bits: 6", "bit: 6", "params.yaml", "bonus.bit: unknown key. Did you mean 'bits'"),
        (
            "** -0.5",
            ".T ** -0.5",
            "examples/simhash.py",
            r"fails a check: rewards must be \[T, B\]",
        ),
        (
            "import jax\n",
            "import jaks\n",
            "examples/simhash.py",
            r"ModuleNotFoundError at .*simhash.py:\d+",
        ),
        ("SimHash(Bonus)", "SimHash", "examples/simhash.py", "must be a subclass of rrm.bonuses"),
    ],
)
def test_a_mistake_in_it_stops_before_any_training(extended, old, new, file, message):
    extended.replace(old, new, file)
    with pytest.raises(UserError, match=message):
        extended.plan(groups="exploration", envs="clock", methods="simhash")
