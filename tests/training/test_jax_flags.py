"""A flag of JAX's that a program can't train under is named, however it was set."""

import jax
import pytest

import rrm
from rrm.config.errors import UserError


@pytest.fixture(autouse=True)
def usual_flags_afterwards():
    before = jax.config.values
    yield
    for name, value in before.items():
        if jax.config.values[name] != value:
            jax.config.update(name, value)


@pytest.mark.parametrize(
    "command",
    ["rrm train --env clock --method ppo", "snakemake --cores 1 --config groups=exploration"],
)
def test_each_command_names_the_variable_and_trains_nothing(study, command):
    told = study.run(*command.split(), status=2, JAX_ENABLE_X64="1")
    assert "Unset JAX_ENABLE_X64" in told
    assert "Traceback" not in told
    assert not (study.root / "results").exists()


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("jax_enable_x64", True),
        ("jax_numpy_dtype_promotion", "strict"),
        ("jax_numpy_rank_promotion", "raise"),
        ("jax_disable_jit", True),
        ("jax_debug_key_reuse", True),
        ("jax_transfer_guard", "disallow"),
        ("jax_error_checking_behavior_nan", "raise"),
    ],
)
def test_a_flag_that_the_calling_program_has_set_is_named(study, flag, value):
    jax.config.update(flag, value)
    with pytest.raises(UserError, match=f"{flag} is {value}"):
        rrm.train("clock", "ppo")


def test_a_flag_that_a_components_file_sets_is_named(study):
    code = "from rrm.bonuses.placebo import Placebo\nclass Mine(Placebo): ..."
    study.write("mine.py", f"import jax\njax.config.update('jax_enable_x64', True)\n{code}")
    study.set("methods/mine", {"agent": "ppo", "bonus": "mine:Mine"})
    with pytest.raises(UserError, match="jax_enable_x64 is True"):
        rrm.train("clock", "mine")
    assert not (study.root / "results").exists()
