"""A component is checked where it says that it works, and only there."""

import jax.numpy as jnp
import pytest

from rrm.agents.ppo import PPO
from rrm.bonuses.base import Bonus
from rrm.testing import CheckError, check_agent, check_bonus
from tests.builders import TINY_AGENTS

FOR_CHOICES = """
import jax.numpy as jnp
from rrm.bonuses.base import Bonus

class ForChoices(Bonus):
    def objection(self):
        return None if self.context.actions.discrete else "it needs discrete actions."

    def rewards(self, state, sequence):
        return jnp.arange(1.0, self.context.actions.size + 1)[sequence.steps.prev_action], ()
"""


def test_a_bonus_for_discrete_actions_trains_on_them_alone(study):
    study.write("mine.py", FOR_CHOICES)
    study.set("methods/mine", {"agent": "ppo", "bonus": "mine:ForChoices"})
    study.rrm("train", "--env", "clock", "--method", "mine")
    said = study.rrm("train", "--env", "pointmaze", "--method", "mine", status=2)
    assert "it needs discrete actions" in said
    assert [run.parts[-3] for run in study.runs()] == ["clock"]


def picky(base, wants, sees, **members):
    """Return a subclass that objects unless it `wants` its context, and takes what it `sees`."""

    def init(self, key, sample):
        if not sees(sample.steps.obs.shape[2:]):
            raise ValueError("it can't read these observations")
        return base.init(self, key, sample)

    def objection(self):
        return None if wants(self.context) else "not here"

    return type("Picky", (base,), {"init": init, "objection": objection} | members)


def anything(_):
    return True


@pytest.mark.parametrize(
    ("wants", "sees"),
    [
        (lambda context: not context.actions.discrete, anything),
        (lambda context: context.actions.size == 7 and context.replayed, anything),
        (lambda context: not context.actions.discrete, lambda shape: len(shape) == 1),
        (lambda context: context.actions.discrete, lambda shape: len(shape) == 3),
        (anything, lambda shape: shape[0] >= 36),
    ],
)
def test_a_picky_bonus_passes_only_if_it_is_sound(wants, sees):
    def sound(self, state, sequence):
        assert wants(self.context)
        return sequence.steps.discount, ()

    def leaky(self, state, sequence):
        return sequence.steps.discount.cumsum(1), ()

    check_bonus(picky(Bonus, wants, sees, rewards=sound))
    with pytest.raises(CheckError, match="depend on another's"):
        check_bonus(picky(Bonus, wants, sees, rewards=leaky))


def test_a_fault_on_images_alone_is_named():
    def rewards(self, state, sequence):
        return jnp.linalg.norm(sequence.steps.obs, axis=-1), ()

    with pytest.raises(CheckError, match=r"on images\. It may decline"):
        check_bonus(picky(Bonus, anything, anything, rewards=rewards))


def test_a_bonus_that_raises_everywhere_fails():
    with pytest.raises(ValueError, match="can't read"):
        check_bonus(picky(Bonus, anything, lambda shape: False))


def test_a_bonus_for_another_task_is_said_to_be_unchecked(capsys):
    check_bonus(picky(Bonus, lambda context: context.actions.size == 100, anything))
    assert "Picky is not checked" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("wants", "sees"),
    [
        (lambda context: context.intrinsic and context.reader == "lstm", anything),
        (lambda context: not context.actions.discrete, lambda shape: len(shape) == 1),
    ],
)
def test_a_picky_agent_passes_only_if_it_is_sound(wants, sees):
    options = PPO.Options(**TINY_AGENTS["ppo"])
    check_agent(picky(PPO, wants, sees), options)
    with pytest.raises(CheckError, match="must be metric_names"):
        check_agent(picky(PPO, wants, sees, metric_names=()), options)
