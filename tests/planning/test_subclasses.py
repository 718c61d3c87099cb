"""An empty subclass of a built-in is as good as the built-in."""

import pytest

import rrm
from rrm.config import registry
from rrm.config.settings import from_command_line
from rrm.planning.computations import requests

PARTS = {"bonus.of": {"a": "counts", "b": {"name": "counts", "over": "observations"}}}
NEEDS = {
    "rnd": {"memory": "fc"},
    "cfn": {"memory": "fc"},
    "product": PARTS,
    "sum": PARTS,
    "q": {"stack": "frame"},
    "memory": {"bonus": "rnd"},
    "my-way-home": {"env.width": 4, "env.height": 4},
}
BUILT_INS = [(kind, name) for kind, names in registry.BUILT_IN.items() for name in names]


@pytest.fixture
def subclass(code):
    def write(kind, name):
        module, _, parent = registry.BUILT_IN[kind][name].partition(":")
        file = f"my_{kind}_{name.replace('-', '_')}"
        text = f"from {module} import {parent}\n\n\nclass Mine({parent}):\n    pass\n"
        (code.root / f"{file}.py").write_text(text)
        return f"{file}:Mine"

    return write


@pytest.mark.parametrize(("kind", "name"), [x for x in BUILT_INS if x[0] != "computation"])
def test_it_passes_its_check_and_has_its_parents_very_program(code, subclass, kind, name):
    """Planning checks a user's file, and the parents' programs are trained by other tests."""
    own, planner = subclass(kind, name), code.planner()
    needs = NEEDS.get(name, NEEDS.get(kind, {}))
    configs = [
        planner.config("clock", "ppo", from_command_line({kind: x} | needs)) for x in (name, own)
    ]
    planner.identities.prepare(configs)
    assert getattr(configs[1], kind)["name"] == own
    assert len({planner.identities.hashes(config, [0])[0] for config in configs}) == 1


def test_a_run_made_of_subclasses_trains(code, subclass):
    kinds = {"env": "tmaze", "agent": "ppo", "bonus": "rnd", "memory": "tru", "stack": "adaptive"}
    changes = {kind: subclass(kind, name) for kind, name in kinds.items()}
    run = rrm.train("tmaze", "ppo", set=changes | {"optimise": "none"})
    assert (run.record["status"], run.config.agent["width"]) == ("finished", 4)
    assert run.final["bonus"] > 0


@pytest.mark.parametrize("name", registry.BUILT_IN["computation"])
def test_a_computations_subclass_has_its_parents_options_and_subjects(code, subclass, name):
    options = {"envs": ["clock"]} if name == "bonus-map" else {}
    own = {"name": subclass("computation", name)}
    code.set("scales/tiny/computations", {name: options, "own": own | options})
    code.set("scales/tiny/groups", ["mine", "exploration", "counts", "memories", "stacking"])
    code.set("methods/q/group", "mine")
    planner = code.planner()
    asked = list(requests(planner, planner.cells()))
    ours, theirs = (
        [(x.options | own, x.subject) for x in asked if x.name == label] for label in (name, "own")
    )
    assert ours == theirs != []
