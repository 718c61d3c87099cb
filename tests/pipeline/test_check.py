"""`rrm check` names what a row or a component gets wrong."""

import pytest

BONUSES = """
import jax.numpy as jnp

from rrm.bonuses.base import Bonus


class Leaky(Bonus):
    def rewards(self, state, sequence):
        seen = sequence.steps.obs.reshape(*sequence.shape, -1).sum(-1)
        return seen - seen.mean(1, keepdims=True), ()


class Wordy(Bonus):
    def rewards(self, state, sequence):
        return jnp.zeros(sequence.shape), ()

    def metrics(self, state, sequence):
        return {"views": sequence.steps.obs}


class Broken(Bonus):
    def rewards(self, state, sequence):
        return sequence.observations


class Stranger:
    pass
"""


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine.py:Leaky", "one environment's rewards must not depend on another's"),
        ("ppo-leaky", "mine:Leaky fails a check: one environment's rewards"),
        ("mine:Wordy", "the metric 'views' must be a scalar or [T, B]"),
        ("mine:Broken", "mine.py:23: 'Sequence' object has no attribute"),
        ("mine:Stranger", "must be a subclass of one of rrm.envs.task.Task"),
        ("mien:Leaky", "there is no mien.py here"),
        ("rnd-tur", "Did you mean 'rnd-tru'"),
    ],
)
def test_a_failure_has_its_cause(study, name, message):
    study.write("mine.py", BONUSES)
    study.replace("\nmethods:\n", "\nmethods:\n  ppo-leaky: {agent: ppo, bonus: mine:Leaky}\n")
    on_one_task = ["--env", "clock"] if name == "ppo-leaky" else []
    assert message in study.rrm("check", name, *on_one_task, status=2)


@pytest.mark.parametrize(
    ("name", "said"), [("Clock", "The task clock passes."), ("trace", "The memory trace passes.")]
)
def test_a_built_in_is_found_by_its_name(study, name, said):
    assert study.rrm("check", name).strip() == said
