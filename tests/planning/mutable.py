"""A small study with its own copy of the package, for tests that edit code."""

import shutil

from rrm.config import params
from rrm.config.settings import from_command_line
from rrm.planning.grid import Planner
from rrm.planning.identity import Identities
from tests.studies_on_disk import CHECKOUT, Study

PARAMS = """\
scale: tiny
methods:
  ppo: {agent: ppo}
  rnd-tru: {agent: ppo, bonus: rnd, memory: tru}
  sac: {agent: sac}
  q: {agent: q, stack: adaptive, evaluate: {steps: 8}}
envs:
  clock: {}
  tmaze: {}
scales:
  tiny:
    groups: [mine]
    set:
      steps: 1000
      ppo: {agent: {width: 4, epochs: 1}}
      sac: {agent: {width: 4, capacity: 1000}}
    panels:
      mine:
        deep: {envs: clock, methods: [ppo, rnd-tru, sac]}
        table: {envs: tmaze, methods: q}
"""


class Mutable(Study):
    @classmethod
    def create(cls, root):
        shutil.copytree(CHECKOUT / "rrm", root / "rrm")
        (root / "params.yaml").write_text(PARAMS)
        return cls(root)

    def append(self, text, file):
        with (self.root / file).open("a") as source:
            source.write(text)

    def planner(self, **selection):
        """Without the lint of params.yaml, which after most edits would take a second."""
        return Planner(params.load(self.root / "params.yaml"), selection, Identities(self.root))

    def hashes(self, **selection):
        planner = self.planner(**selection)
        return {run.config.method: run.hash for run in planner.runs(planner.conditions())}

    def hash_of(self, method, **changes):
        """On Clock, with `--set` changes whose dots are written as two underscores."""
        planner = self.planner()
        extra = from_command_line({key.replace("__", "."): x for key, x in changes.items()})
        return planner.identities.hashes(planner.config("clock", method, extra), [0])[0]
