"""A comma within a number is named, and a comma between numbers makes a list."""

import pytest

from rrm.config import yaml_file
from rrm.config.claims import load_claims
from rrm.config.errors import UserError
from rrm.config.settings import from_command_line
from rrm.planning.lint import lint


@pytest.fixture
def load(tmp_path):
    def load(value):
        (tmp_path / "params.yaml").write_text(f"# A note.\nset: {value}\n")
        return yaml_file.load(tmp_path / "params.yaml", prose=("question",)).data["set"]

    return load


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{steps: 4,096, rung: 1}", "4,096 has a thousands comma. Write 4096, or 4.096 if"),
        ("{steps: 1,000,000}", "1,000,000 has a thousands comma. Write 1000000."),
        ("{steps: 10,00,000}", "Write 1000000."),
        ("{bonus: {scale: 0,5}}", "set.bonus: 0,5 has a decimal comma. Write 0.5."),
        ("{rate: 0,001}", "decimal comma. Write 0.001."),
        ("{rate: -1,5e-3}", "decimal comma. Write -1.5e-3."),
        ("{high: 1.234,5}", "decimal comma. Write 1234.5."),
        ("{question: Do 1,000 steps do}", "a comma splits Do 1,000 steps do. Put text in"),
        ("[1,000, 2,000]", "1,000 has a thousands comma"),
        ("[500, 1,500]", "1,500 has a thousands comma"),
        ("[0,5, 1,5]", "0,5 has a decimal comma"),
        ("[4,096]", "4,096 has a thousands comma"),
        ("[0,01,0,1]", "has a thousands or decimal comma"),
        ("1,010", "1,010 has a thousands comma"),
    ],
)
def test_a_comma_in_a_number_is_named(load, value, message):
    with pytest.raises(UserError, match=r"^params\.yaml:2: set") as caught:
        load(value)
    assert message in str(caught.value)
    with pytest.raises(UserError, match=r"^--set env\.x: .*comma"):
        from_command_line([f"env.x={value}"])


@pytest.mark.parametrize(
    ("value", "data"),
    [
        ("[64,128]", [64, 128]),
        ("[0,1,2]", [0, 1, 2]),
        ("[1, 500]", [1, 500]),
        ("[0.1,0.05, 1]", [0.1, 0.05, 1]),
        ("[[1,2], [3,4]]", [[1, 2], [3, 4]]),
        ("['1,000', a,b]", ["1,000", "a", "b"]),
        ("{a: 1,b: 2, c}", {"a": 1, "b": 2, "c": None}),
        ("\n  question: 1,000", {"question": "1,000"}),
    ],
)
def test_other_commas_mean_what_yaml_says(load, value, data):
    assert load(value) == data


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps: 4096,", "steps: 4,096,", "scales.smoke.set.ppo: 4,096 has a thousands"),
        ("cooling: 0.3", "cooling: 0,3", "envs.rocksample.sac.agent.cooling: 0,3 has a decimal"),
        ("steps: 1e6\n", "steps: 1,500\n", "scales.standard.set.sac.steps: 1,500 has a thousands"),
    ],
)
def test_params_names_the_line(study, old, new, message):
    line = (study.root / "params.yaml").read_text().partition(old)[0].count("\n") + 1
    study.replace(old, new)
    with pytest.raises(UserError, match=f"params.yaml:{line}: {message}"):
        lint(study.params())
        study.conditions(envs="rocksample")


def test_claims_names_the_line(study):
    study.write("claims.yaml", "format: 2\nmargin: 0,1\n")
    with pytest.raises(UserError, match=r"claims\.yaml:2: margin: 0,1 has a decimal comma"):
        load_claims(study.root)
