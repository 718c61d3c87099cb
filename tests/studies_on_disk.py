"""Drives a study as a user would: through its files and commands."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

from ruamel.yaml import YAML

from rrm import cli
from rrm.config import components, params
from rrm.identity.examine import fixed_settings
from rrm.identity.identities import Identities
from rrm.pipeline import jobs
from rrm.pipeline.goals import goal_of
from rrm.pipeline.rounds import next_round
from rrm.pipeline.scaffold import create_study
from rrm.planning.grid import Planner
from rrm.planning.lint import lint
from rrm.records import rounds
from rrm.records.hashing import digest
from rrm.records.plan import Identity
from tests.processes import close_stores, forget_own_code, parse_once

CHECKOUT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def untraced():
    """Give distinct settings distinct hashes, for tests that plant their records."""

    def task(self, env):
        return {"digest": digest(env), "opaque": False, "best_scores": []}

    def of(self, config):
        task_digest = digest([digest(config.env), False])
        fixed = digest(fixed_settings(config))
        values = list(components.traced_options(config).values())
        labelled = digest([fixed, config.task, config.method, config.rung])
        return Identity(labelled, values, task_digest, fixed_settings=fixed)

    return mock.patch.multiple(Identities, of=of, task=task, prepare=mock.DEFAULT)


def copy_source(source, target):
    """Leave out bytecode, whose temporary files come and go as other processes import."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))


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
        copy_source(CHECKOUT / "rrm", self.root / "rrm")
        # Where a wheel has them.
        shutil.copytree(CHECKOUT / "workflow", self.root / "rrm/template/workflow")
        for name in ("Snakefile", "params.yaml"):
            shutil.copy(CHECKOUT / name, self.root / "rrm/template")
        self.env["PYTHONPATH"] = str(self.root)
        return self

    def copy_to(self, folder, without=()):
        copy = Study(folder / "copy")
        shutil.copytree(self.root, copy.root, ignore=shutil.ignore_patterns(*without))
        return copy

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def replace(self, old, new, file="params.yaml"):
        text = (self.root / file).read_text()
        assert old in text
        (self.root / file).write_text(text.replace(old, new, 1))

    def set(self, path, value):
        yaml = YAML(typ="safe", pure=True)
        yaml.representer.sort_base_mapping_type_on_output = False
        data = node = parse_once(self.root / "params.yaml").data
        *parents, last = path.split("/")
        for key in parents:
            node = node.setdefault(key, {})
        node[last] = value
        yaml.dump(data, self.root / "params.yaml")

    def params(self):
        return params.load(self.root / "params.yaml")

    def goal(self, target, **selection):
        """Plan as a new invocation would."""
        forget_own_code()
        loaded = self.params()
        with chdir(self.root):
            lint(loaded)
            return goal_of(target, loaded, selection, Identities(self.root))

    def round(self, target="all", **selection):
        """Return the first round of a new invocation."""
        return next_round(self.root, self.goal(target, **selection))

    def plan(self, **selection):
        return self.goal("all", **selection).plan

    def plan_file(self, target="all", **selection):
        """Write the files from which jobs learn what to do, and return the first round's."""
        goal = self.goal(target, **selection)
        rounds.save(self.root / goal.path, goal)
        rounds.save(self.root / goal.round_path(0), next_round(self.root, goal))
        return self.root / goal.round_path(0)

    def _in_this_process(self, main, status):
        forget_own_code()
        close_stores()
        output, ended = StringIO(), 0
        with chdir(self.root), redirect_stdout(output), redirect_stderr(output):
            try:
                main()
            except SystemExit as exit:
                ended = exit.code
        assert ended == status, output.getvalue()
        return output.getvalue()

    def rrm(self, *arguments, status=0, **env):
        """Run a command in this process, and return what it printed."""
        with (
            mock.patch.object(sys, "argv", ["rrm", *map(str, arguments)]),
            mock.patch.dict(os.environ, {"COLUMNS": "200"} | env),
        ):
            return self._in_this_process(cli.main, status)

    def job(self, *arguments, status=0, **env):
        """Run a rule's job in this process."""
        with mock.patch.dict(os.environ, env):
            return self._in_this_process(lambda: jobs.main(*map(str, arguments)), status)

    def work(self, target="all", **selection):
        """Train and compute here whatever a first round lacks, and return its plan."""
        path = self.plan_file(target, **selection)
        planned = rounds.load(path, rounds.Round)
        plan = planned.plan
        for job in planned.jobs:
            self.job("train", path, job[-1], 0)
        for item in plan.computations:
            if not (self.root / item.directory / "study.json").exists():
                self.job("compute", path, item.directory / "study.json")
        return plan

    def choose(self, **selection):
        """Make the choices whose trials are stored."""
        path = self.plan_file("tune", **selection)
        for product in rounds.load(path, rounds.Round).products:
            self.job("choose", path, Path(product).name)

    def conditions(self, **selection):
        return Planner(self.params(), selection).conditions()

    def untraced_plan(self, **selection):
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
