"""Products and sums of bonuses, from a row of params.yaml to their scores."""

import re

import jax.numpy as jnp
import numpy as np
import pytest

from rrm.config.errors import UserError
from rrm.pipeline.single import configure
from rrm.training.experiment import seed_key
from rrm.training.parts import build
from tests.builders import assert_close, sequence_of, trained

COUNTS = {"seen": {"name": "counts", "over": "observations", "scale": 3}, "true": "counts"}
LEARNED = {
    "slow": {"name": "rnd", "memory": {"name": "tru", "gain": 0.1}},
    "coins": {"name": "cfn", "memory": "fc", "width": 6, "capacity": 512},
}


def row(study, bonus, agent="ppo", changes=(), **more):
    study.set("methods/both", {"agent": agent, "bonus": bonus} | more)
    return configure("clock", "both", set=changes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("product", [3 / 2, 3 / 2, 3 / 2, 3 / 2]), ("sum", [3 / 2 + 1] * 4)],
)
def test_scores_by_hand(study, name, expected):
    """One observation four times, in four hidden states. Only one part may see those."""
    bonus = build(row(study, {"name": name, "of": COUNTS})).bonus
    sequence = sequence_of(np.ones((4, 1, 5)))
    state = bonus.init(seed_key(0), sequence)
    sequence = sequence.replace(bonus_carry=bonus.initial_carry(state, 1))
    state, extras = bonus.observe(
        state, sequence.replace(hidden=jnp.arange(4)[:, None]), seed_key(0)
    )
    assert_close(bonus.rewards(state, sequence.replace(extras=extras))[0][:, 0], np.array(expected))


def test_each_part_has_its_own_memory_and_takes_the_scales_settings(study):
    changes = ["bonus.of.slow.learning_rate=0.5", "bonus.of.coins.memory=gru"]
    flat = row(study, {"name": "sum", "of": LEARNED}, changes=changes).flat()
    parts = {key.removeprefix("bonus.of."): value for key, value in flat.items()}
    assert (parts["slow.width"], parts["coins.width"], parts["slow.learning_rate"]) == (8, 6, 0.5)
    assert (parts["slow.memory.gain"], parts["coins.memory.name"]) == (0.1, "gru")
    assert (parts["slow.memory.size"], parts["slow.scale"], flat["bonus.scale"]) == (8, 1, 0.03)


@pytest.mark.parametrize("agent", ["ppo", "sac"])
def test_nested_parts_each_learn(study, agent):
    bonus = {"name": "product", "of": {"inner": {"name": "sum", "of": LEARNED}, "true": "counts"}}
    trainer = trained(row(study, bonus, agent))
    (slow, coins), counts = trainer.state.bonus
    assert not trainer.progress.diverged
    assert min(slow.predictor.adam.count, coins.predictor.adam.count) > 0
    assert counts.sum() == trainer.steps
    assert "bonus.of.inner.of.slow.learning_rate" in trainer.parts.traced_options


@pytest.mark.parametrize(
    ("bonus", "more", "message"),
    [
        ({"name": "sum", "of": {"a": "icm"}}, {}, "needs two parts or more"),
        ({"name": "icm", "of": COUNTS}, {}, "has no parts"),
        ({"name": "sum", "of": ["icm", "counts"]}, {}, "bonus.of: should give each part a label"),
        ({"name": "sum", "of": COUNTS}, {"memory": "tru"}, "Give it to a part"),
        ({"name": "sum", "of": COUNTS | {"x": "rnd"}}, {}, "bonus 'rnd' needs a memory"),
        ({"name": "sum", "of": COUNTS | {"x": "rdn"}}, {}, "of.x.name: unknown bonus 'rdn'"),
        ({"name": "sum", "of": COUNTS | {"x": {"width": 3}}}, {}, "no part 'x'"),
        ({"name": "sum", "of": {"x": {"name": "icm", "widht": 3}}}, {}, "Did you mean 'width'"),
        ({"name": "sum", "of": {"x": {"name": "icm", "gamma": 0.5}}}, {}, "to the whole bonus"),
    ],
)
def test_a_mistake_is_named_before_training(study, bonus, more, message):
    study.set("methods/both", {"agent": "ppo", "bonus": bonus} | more)
    with pytest.raises(UserError, match=rf"params.yaml:\d+: .*{re.escape(message)}"):
        study.plan(groups="exploration", methods="both")
