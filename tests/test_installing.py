"""./run, with a stand-in for uv that notes its calls, and what the package admits."""

import os
import re
import shutil
import subprocess
import tomllib
from inspect import signature
from pkgutil import resolve_name
from types import ModuleType

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

import rrm
from rrm.agents.base import AgentContext
from rrm.bonuses.base import BonusContext
from rrm.core.actions import Actions
from rrm.core.types import Sequence, TimeStep
from rrm.records.run import Run
from tests.studies_on_disk import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
UV = """#!/bin/sh
echo "$*" >>calls
[ "$1" != venv ] || install -D /bin/sh .venv/bin/python
"""


def test_run_installs_the_pins_once_and_again_when_they_or_the_extras_change(tmp_path):
    for name in ("run", "pyproject.toml", "requirements.txt"):
        shutil.copy(CHECKOUT / name, tmp_path)
    (tmp_path / "uv").write_text(UV)
    (tmp_path / "uv").chmod(0o755)

    def calls(*arguments):
        (tmp_path / "calls").write_text("")
        env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run([tmp_path / "run", *arguments], env=env, check=True)
        return (tmp_path / "calls").read_text().splitlines()

    _, install, command = calls("rrm", "list")
    assert "--constraints requirements.txt" in install
    assert calls("rrm", "list") == [command] == ["run --no-sync rrm list"]
    with (tmp_path / "requirements.txt").open("a") as pins:
        pins.write("six==1.17.0\n")
    assert calls("rrm", "list") == [install, command]
    with_extra, same_command = calls("--extra", "cuda", "rrm", "list")
    assert ("--extra cuda" in with_extra, same_command) == (True, command)


def test_the_pins_cover_and_meet_every_requirement():
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    pins = {x.name: next(iter(x.specifier)).version for x in map(Requirement, lines)}
    wanted = PROJECT["project"]["dependencies"] + PROJECT["tool"]["uv"]["constraint-dependencies"]
    wanted += PROJECT["project"]["optional-dependencies"]["slurm"]
    for requirement in map(Requirement, wanted):
        assert pins[requirement.name.replace(".", "-")] in requirement.specifier


def test_the_reference_page_has_exactly_the_public_names():
    text = (CHECKOUT / "docs/api.md").read_text()
    documented = set(re.findall(r"^\| `(rrm[\w.]+)", text, re.MULTILINE))
    modules = [rrm, *(x for x in map(rrm.__getattr__, rrm.__all__) if isinstance(x, ModuleType))]
    declared = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    assert declared - {module.__name__ for module in modules} <= documented
    assert all(resolve_name(name) for name in documented)


def test_the_reference_page_has_every_argument_and_field():
    text = (CHECKOUT / "docs/api.md").read_text()
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    functions = [rrm.check, rrm.train, rrm.compare, rrm.load_results, Run.plot, Run.replay]
    described = [*functions, Sequence, TimeStep, Actions, BonusContext, AgentContext]
    assert {name for x in described for name in signature(x).parameters} - {"self"} <= named


def test_versions_that_are_known_to_fail_are_not_admitted():
    jax = next(x for x in map(Requirement, PROJECT["project"]["dependencies"]) if x.name == "jax")
    assert list(jax.specifier.filter(["0.10.2", "0.11.1", "0.11.2"])) == ["0.10.2", "0.11.2"]
    (slurm,) = map(Requirement, PROJECT["project"]["optional-dependencies"]["slurm"])
    assert list(slurm.specifier.filter(["2.0.0", "2.3.1", "2.4.0"])) == ["2.4.0"]
    pythons = SpecifierSet(PROJECT["project"]["requires-python"])
    assert list(pythons.filter(["3.11", "3.14", "3.15"])) == ["3.11", "3.14"]
