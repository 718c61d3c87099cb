"""Rows extend rows, and a scale picks and changes the panels of the top level."""

import pytest

from rrm.config.errors import UserError
from rrm.pipeline.single import configure

PARAMS = """\
format: 2
scale: small
methods:
  ppo: {agent: {name: ppo, width: 7}}
  slow: {extends: ppo, bonus: rnd, memory: {name: tru, gain: 0.1, size: 5}, group: extra}
  slower: {extends: slow, memory: {gain: 0.01}}
  gru: {extends: slow, memory: gru}
envs:
  clock: {}
  tmaze: {}
panels:
  extra:
    gains: {envs: clock, methods: [slow, slower], seeds: 3}
    mazes: {envs: tmaze, methods: gru}
scales:
  small: {groups: [exploration, extra], seeds: 2, set: {steps: 100}}
  picky: {extends: small, panels: {extra: {gains: {methods: gru}}}}
  mazes: {extends: small, groups: exploration, panels: {exploration: {figure-4: {envs: tmaze}}}}
"""


@pytest.fixture
def small(study):
    study.write("params.yaml", PARAMS)
    return study


def places(study, scale):
    conditions = study.conditions(scale=scale)
    return [(x.panel, x.config.task, x.config.method, x.seeds) for x in conditions]


def test_a_row_keeps_what_it_does_not_change_and_a_new_component_starts_afresh(small):
    slower, gru = configure("clock", "slower"), configure("clock", "gru")
    assert (slower.agent["width"], slower.memory["size"], slower.memory["gain"]) == (7, 5, 0.01)
    assert (gru.bonus["name"], gru.memory["name"]) == ("rnd", "gru")
    assert gru.memory["size"] != 5


def test_figure_4_is_a_panel_like_the_others(small):
    figure_4 = [("figure-4", "clock", "ppo", 2), ("figure-4", "tmaze", "ppo", 2)]
    assert places(small, "small") == [
        *figure_4,
        ("gains", "clock", "slow", 3),
        ("gains", "clock", "slower", 3),
        ("mazes", "tmaze", "gru", 2),
    ]
    assert places(small, "picky") == [*figure_4, ("gains", "clock", "gru", 3)]
    assert places(small, "mazes") == figure_4[1:]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("extends: ppo", "extends: pop", r"5: methods.slow.extends: unknown method 'pop'"),
        ("extends: ppo", "extends: slower", "methods extend each other in a circle"),
        ("{gains: {methods", "{gain: {methods", r"17: .*has no panel gain. Did you mean 'gains'"),
        ("[slow, slower]", "[slow, slowr]", r"13: panels.extra.gains.methods: unknown method"),
    ],
)
def test_a_mistake_names_its_line(small, old, new, message):
    small.replace(old, new)
    with pytest.raises(UserError, match=message):
        small.untraced_plan(scale="picky")
        small.untraced_plan(scale="small")
