"""Components by name. They are import paths until loaded, so looking one up never imports JAX."""

import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rrm.config.errors import OptionError, first_problem, suggestion
from rrm.config.schemas.base import Options

GYMNAX = "gymnax:"
_LEARNED = "base:LearnedBonusOptions"

# name: (implementation under rrm, schema under rrm.config.schemas)
BUILT_IN: dict[str, dict[str, tuple[str, str]]] = {
    "env": {
        "clock": ("envs.clock:Clock", "clock:ClockOptions"),
        "rocksample": ("envs.rocksample:RockSample", "rocksample:RockSampleOptions"),
        "pointmaze": ("envs.pointmaze:PointMaze", "pointmaze:PointMazeOptions"),
        "my-way-home": ("envs.my_way_home:MyWayHome", "my_way_home:MyWayHomeOptions"),
        "tmaze": ("envs.tmaze:TMaze", "tmaze:TMazeOptions"),
        "cartpole-position": ("envs.cartpole:PositionCartPole", "cartpole:CartPoleOptions"),
        "cartpole-velocity": ("envs.cartpole:VelocityCartPole", "cartpole:CartPoleOptions"),
        "pocket-cube": ("envs.pocket_cube:PocketCube", "pocket_cube:PocketCubeOptions"),
    },
    "agent": {
        "ppo": ("agents.ppo:PPO", "ppo:PPOOptions"),
        "sac": ("agents.sac:SAC", "sac:SACOptions"),
        "q": ("agents.q_learning:QLearning", "q_learning:QLearningOptions"),
    },
    "bonus": {
        "none": ("bonuses.base:NoBonus", "base:BonusOptions"),
        "rnd": ("bonuses.rnd:RND", _LEARNED),
        "cfn": ("bonuses.cfn:CFN", "cfn:CFNOptions"),
        "icm": ("bonuses.icm:ICM", "icm:ICMOptions"),
        "counts": ("bonuses.counts:Counts", "counts:CountsOptions"),
    },
    "memory": {
        "tru": ("memories.tru:TRU", "tru:TRUOptions"),
        "gru": ("memories.gru:FrozenGRU", "base:MemoryOptions"),
        "fc": ("memories.feed_forward:FeedForward", "base:MemoryOptions"),
        "trace": ("memories.trace:Trace", "trace:TraceOptions"),
    },
    "stack": {
        "frame": ("envs.stacking:FrameStack", "stack:StackOptions"),
        "adaptive": ("envs.stacking:AdaptiveStack", "stack:StackOptions"),
    },
}
NEED_MEMORY = ("rnd", "cfn")


def parse(schema: type[Options], options: dict[str, Any]) -> Any:
    try:
        return schema.model_validate(options)
    except ValidationError as error:
        location, problem = first_problem(error, schema)
        raise OptionError(".".join(location), problem) from None


@dataclass(frozen=True)
class Loaded:
    implementation: Any
    schema: type[Options]

    def parse(self, options: dict[str, Any]) -> Any:
        return parse(self.schema, options)


@dataclass(frozen=True)
class Component:
    kind: str
    name: str
    path: str  # module:attribute
    schema_path: str | None = None  # None if reading the schema means importing JAX

    @property
    def modules(self) -> list[str]:
        """Where this component's source starts."""
        paths = [self.path] + ([self.schema_path] if self.schema_path else [])
        adapter = ["rrm.envs.foreign"] if self.kind == "env" and not self.schema_path else []
        return [path.partition(":")[0] for path in paths] + adapter

    def schema(self) -> type[Options]:
        return _attribute(self.schema_path) if self.schema_path else self.load().schema

    def load(self) -> Loaded:
        if self.schema_path:
            return Loaded(_attribute(self.path), _attribute(self.schema_path))
        if sys.path[0] != str(Path.cwd()):
            sys.path.insert(0, str(Path.cwd()))  # first, as it is for the hash
        implementation = _attribute(self.path)
        if self.name.startswith(GYMNAX):
            implementation = implementation(self.name.removeprefix(GYMNAX))
        elif self.kind == "env" and not hasattr(implementation, "Options"):
            implementation = _attribute("rrm.envs.foreign:adapt")(implementation())
        return Loaded(implementation, implementation.Options)


def _attribute(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(module), name)


def normal_name(name: str) -> str:
    """Names ignore case, and `_` for `-`. Import paths and gymnax ids stay as they are."""
    return name.strip() if ":" in name else name.strip().lower().replace("_", "-")


def find(kind: str, name: str) -> Component:
    name = normal_name(name)
    if name in BUILT_IN[kind]:
        implementation, schema = BUILT_IN[kind][name]
        return Component(kind, name, f"rrm.{implementation}", f"rrm.config.schemas.{schema}")
    if kind == "env" and name.startswith(GYMNAX):
        return Component(kind, name, "rrm.envs.foreign:from_registry")
    if ":" in name and kind in ("env", "bonus", "memory"):
        module, _, attribute = name.partition(":")
        path = f"{module.removesuffix('.py').replace('/', '.')}:{attribute}"
        if all(part.isidentifier() for part in path.replace(":", ".", 1).split(".")):
            return Component(kind, path, path)
        raise OptionError("name", f"'{name}' is no import path. Write it as my_module:MyClass.")
    raise OptionError("name", f"unknown {kind} '{name}'. {suggestion(name, BUILT_IN[kind])}")
