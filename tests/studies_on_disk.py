"""Drives a study as a user would: through its files and commands."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from ruamel.yaml import YAML

from rrm.config import params
from rrm.pipeline.scaffold import create_study
from rrm.planning.grid import Planner
from rrm.planning.identity import Identities
from rrm.planning.scale import make_plan

CHECKOUT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def untraced():
    def program(self, config):
        return {"fingerprint": config.seeded(0).model_dump_json(), "knobs": []}

    return mock.patch.multiple(Identities, program=program, prepare=mock.DEFAULT)


class Study:
    def __init__(self, root):
        self.root = root
        self.env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "200"}

    @classmethod
    def create(cls, root):
        create_study(root)
        study = cls(root)
        study.replace("\nscale: quick", "\nscale: smoke")
        return study

    def with_own_source(self):
        """Commands then run a copy of the package, which a test may edit."""
        shutil.copytree(CHECKOUT / "rrm", self.root / "rrm")
        # Where a wheel has them.
        shutil.copytree(CHECKOUT / "workflow", self.root / "rrm/template/workflow")
        for name in ("Snakefile", "params.yaml"):
            shutil.copy(CHECKOUT / name, self.root / "rrm/template")
        self.env["PYTHONPATH"] = str(self.root)
        return self

    def replace(self, old, new, file="params.yaml"):
        text = (self.root / file).read_text()
        assert old in text
        (self.root / file).write_text(text.replace(old, new, 1))

    def set(self, path, value):
        yaml = YAML(typ="safe", pure=True)
        yaml.representer.sort_base_mapping_type_on_output = False
        data = node = yaml.load(self.root / "params.yaml")
        *parents, last = path.split("/")
        for key in parents:
            node = node.setdefault(key, {})
        node[last] = value
        yaml.dump(data, self.root / "params.yaml")

    def params(self):
        return params.load(self.root / "params.yaml")

    def plan(self, **selection):
        return make_plan(self.params(), selection)

    def conditions(self, **selection):
        return Planner(self.params(), selection).conditions()

    def untraced_plan(self, **selection):
        """For tests that plant records, in which any distinct hashes will do."""
        with untraced():
            return self.plan(**selection)

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def start(self, *command, **env):
        return subprocess.Popen(
            [BIN / command[0], *map(str, command[1:])],
            cwd=self.root,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )

    def run(self, *command, status=0, **env):
        process = self.start(*command, **env)
        output = process.communicate(timeout=900)[0]
        logs = (log.read_text() for log in self.root.glob(".rrm/logs/**/*.log"))
        assert process.returncode == status, output + "".join(logs)
        return output

    def snakemake(self, *config, status=0, **env):
        selection = ["--config", *config] if config else []
        return self.run("snakemake", "--cores", "2", *selection, status=status, **env)

    def runs(self):
        return sorted(path.parent for path in self.root.glob("results/runs/*/*/*/run.json"))


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.05)
