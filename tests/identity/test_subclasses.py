"""An empty subclass of a built-in is as good as the built-in."""

import pytest

from rrm.config import registry
from rrm.config.components import traced_options
from rrm.config.run import KINDS
from rrm.config.settings import from_command_line
from rrm.planning.computations import requests
from rrm.planning.grid import Planner

PARTS = {"bonus.of": {"a": "counts", "b": "placebo"}}
SMALL = {"env.width": 4, "env.height": 4}
RUNS = [
    ({"env": "clock", "agent": "ppo", "bonus": "rnd", "memory": "tru"}, {}),
    ({"env": "rocksample", "agent": "sac", "bonus": "cfn", "memory": "fc"}, {}),
    ({"env": "pointmaze", "bonus": "icm"}, {}),
    ({"env": "my-way-home", "bonus": "product"}, SMALL | PARTS),
    ({"env": "tmaze", "bonus": "sum", "stack": "frame"}, PARTS),
    ({"env": "cartpole-position", "memory": "gru"}, {"bonus": "rnd"}),
    ({"env": "cartpole-velocity", "memory": "trace"}, {"bonus": "rnd"}),
    ({"env": "pocket-cube", "agent": "q", "bonus": "none", "stack": "adaptive"}, {}),
    *(({"bonus": name}, {}) for name in ("counts", "first-visit", "placebo")),
    *(({"bonus": name}, {}) for name in ("e3b", "noveld", "deir", "ngu", "trail", "roam")),
    ({"bonus": "ellipse", "memory": "tru"}, {}),
]


@pytest.fixture
def subclass(code):
    def write(kind, name):
        module, _, parent = registry.BUILT_IN[kind][name].partition(":")
        file = f"my_{kind}_{name.replace('-', '_')}"
        text = f"from {module} import {parent}\n\n\nclass Mine({parent}):\n    pass\n"
        (code.root / f"{file}.py").write_text(text)
        return f"{file}:Mine"

    return write


def test_the_runs_below_have_every_built_in():
    built_in = {(kind, name) for kind in KINDS for name in registry.BUILT_IN[kind]}
    assert {part for parts, _ in RUNS for part in parts.items()} == built_in


@pytest.mark.parametrize(("parts", "settings"), RUNS)
def test_they_have_their_parents_settings(code, subclass, parts, settings):
    own = {kind: subclass(kind, name) for kind, name in parts.items()}
    planner = Planner(code.params(), {})
    ours, theirs = (
        planner.config("clock", "ppo", from_command_line(x | settings)) for x in (parts, own)
    )
    assert theirs.flat() == ours.flat() | {f"{kind}.name": name for kind, name in own.items()}
    assert traced_options(theirs) == traced_options(ours)


def test_a_run_made_of_subclasses_passes_its_checks_and_has_its_parents_hash(code, subclass):
    kinds = {"env": "tmaze", "agent": "ppo", "bonus": "rnd", "memory": "tru", "stack": "adaptive"}
    changes = {kind: subclass(kind, name) for kind, name in kinds.items()}
    assert code.hash_of("ppo", "tmaze", **changes) == code.hash_of("ppo", "tmaze", **kinds)


@pytest.mark.parametrize("name", registry.BUILT_IN["computation"])
def test_a_computations_subclass_has_its_parents_options_and_subjects(code, subclass, name):
    options = {"envs": ["clock"]} if name in ("bonus-map", "episode-movie") else {}
    own = {"name": subclass("computation", name)}
    code.set("scales/tiny/computations", {name: options, "own": own | options})
    code.set("scales/tiny/groups", ["mine", "exploration", "counts", "memories", "stacking"])
    code.set("methods/q/group", "mine")
    planner = Planner(code.params(), {})
    asked = list(requests(planner, planner.conditions()))
    ours, theirs = (
        [(x.options | own, x.subject) for x in asked if x.name == label] for label in (name, "own")
    )
    assert ours == theirs != []
