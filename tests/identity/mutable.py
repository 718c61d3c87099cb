"""A small study, for tests that edit code."""

import importlib
from contextlib import nullcontext

from tests.processes import forget_own_code, imported_anew
from tests.studies_on_disk import Study

PARAMS = """\
format: 2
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
      optimise: none
      ppo: {agent: {width: 4, epochs: 1}}
      sac: {agent: {width: 4, capacity: 1000}}
    panels:
      mine:
        deep: {envs: clock, methods: [ppo, rnd-tru, sac]}
        table: {envs: tmaze, methods: q}
"""


def _now(path):
    """Return a name of the copy of rrm that is imported at the moment."""
    module, _, name = f"rrm.{path}".rpartition(".")
    return getattr(importlib.import_module(module), name)


class Mutable(Study):
    @classmethod
    def create(cls, root):
        made = cls(root)
        made.write("params.yaml", PARAMS)
        made.write("claims.yaml", "format: 2")
        return made

    def append(self, text, file):
        with (self.root / file).open("a") as source:
            source.write(text)

    def as_edited(self):
        """Within this, rrm and optax are the study's own copies, where it has them."""
        forget_own_code()
        has_copies = any((self.root / name).exists() for name in ("rrm", "optax"))
        return imported_anew(self.root) if has_copies else nullcontext()

    def plan(self, **selection):
        with self.as_edited():
            params = _now("config.params.load")(self.root / "params.yaml")
            return _now("planning.scale.make_plan")(params, selection)

    def hashes(self, **selection):
        """Return the hash of each method's run."""
        with self.as_edited():
            params = _now("config.params.load")(self.root / "params.yaml")
            conditions = _now("planning.grid.Planner")(params, selection).conditions()
            identities = _now("identity.identities.Identities")(self.root)
            return {x.config.method: identities.runs(x)[0].hash for x in conditions}

    def hash_of(self, method, task="clock", **changes):
        """The dots of a change's `--set` key are written as two underscores."""
        with self.as_edited():
            changes = {key.replace("__", "."): x for key, x in changes.items()}
            config = _now("pipeline.single.configure")(task, method, set=changes)
            return _now("identity.identities.Identities")(self.root).hashes(config, [0])[0]
