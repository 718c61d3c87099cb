"""The examples, used as the docs say: a file each, and an entry each in params.yaml."""

import shutil

import pytest

from rrm.config.errors import UserError
from tests.studies_on_disk import CHECKOUT

SIMHASH = {"agent": "ppo", "bonus": {"name": "examples.simhash:SimHash", "bits": 6}}


@pytest.fixture
def extended(study):
    shutil.copytree(CHECKOUT / "examples", study.root / "examples")
    study.set("methods/simhash", SIMHASH)
    return study


def test_the_examples_reach_figure_4(extended):
    extended.set(
        "envs/lock", {"env": {"name": "examples.combination_lock:CombinationLock", "digits": 3}}
    )
    extended.set(
        "methods/echo", {"agent": "ppo", "bonus": "rnd", "memory": "examples.echo_state:EchoState"}
    )
    output = extended.snakemake("groups=exploration", "envs=lock", "methods=echo,simhash")
    table = (extended.root / "report/smoke/tables/final-return.csv").read_text()
    assert [row.split(",")[:2] for row in table.split()[1:]] == [
        ["lock", "echo"],
        ["lock", "simhash"],
    ]
    assert "2 runs added" in output


def test_a_users_file_is_hashed_like_ours(extended):
    def hashes():
        plan = extended.plan(groups="exploration", methods="ppo,simhash")
        return [run.hash for run in plan.runs]

    before = hashes()
    extended.replace(
        "class SimHash(Bonus):", "class SimHash(Bonus):  # note", "examples/simhash.py"
    )
    assert hashes() == before
    extended.replace("** -0.5", "** -1.0", "examples/simhash.py")
    assert [new == old for new, old in zip(hashes(), before, strict=True)] == [True, False]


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
    ],
)
def test_a_mistake_in_it_stops_before_any_training(extended, old, new, file, message):
    extended.replace(old, new, file)
    with pytest.raises(UserError, match=message):
        extended.plan(groups="exploration", methods="simhash")
