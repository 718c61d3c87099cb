"""Finds components by name. Finding one imports nothing, and loading one imports JAX."""

import re
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from rrm.config import live
from rrm.config.errors import OptionError, parse, suggestion
from rrm.config.imports import check_bytecode_by_content
from rrm.upgrades.records import upgrade_outside_task

# `<suite>:<id>` names a task of a suite. Each function makes its class from the id.
SUITES = {
    "minigrid": "rrm.envs.minigrid.ids:from_id",
    "gymnax": "rrm.envs.foreign:from_registry",
    "xminigrid": "rrm.envs.xminigrid:from_registry",
}
SUITE_PATTERNS = [f"{suite}:<id>" for suite in SUITES]
OUTSIDE = ("gymnax", "xminigrid")  # the suites whose code is in the package of that name

# Each name is short for an import path, which is how a user's own component is named.
BUILT_IN = {
    "env": {
        "clock": "rrm.envs.clock:Clock",
        "rocksample": "rrm.envs.rocksample:RockSample",
        "pointmaze": "rrm.envs.pointmaze:PointMaze",
        "my-way-home": "rrm.envs.my_way_home:MyWayHome",
        "tmaze": "rrm.envs.tmaze:TMaze",
        "cartpole-position": "rrm.envs.cartpole:PositionCartPole",
        "cartpole-velocity": "rrm.envs.cartpole:VelocityCartPole",
        "pocket-cube": "rrm.envs.pocket_cube:PocketCube",
    },
    "agent": {
        "ppo": "rrm.agents.ppo:PPO",
        "sac": "rrm.agents.sac:SAC",
        "q": "rrm.agents.q_learning:QLearning",
    },
    "bonus": {
        "none": "rrm.bonuses.base:NoBonus",
        "rnd": "rrm.bonuses.rnd:RND",
        "cfn": "rrm.bonuses.cfn:CFN",
        "icm": "rrm.bonuses.icm:ICM",
        "e3b": "rrm.bonuses.e3b:E3B",
        "noveld": "rrm.bonuses.noveld:NovelD",
        "deir": "rrm.bonuses.deir:DEIR",
        "ngu": "rrm.bonuses.ngu:NGU",
        "ellipse": "rrm.bonuses.ellipse:Ellipse",
        "trail": "rrm.bonuses.trail:Trail",
        "roam": "rrm.bonuses.roam:Roam",
        "counts": "rrm.bonuses.counts:Counts",
        "first-visit": "rrm.bonuses.first_visit:FirstVisit",
        "placebo": "rrm.bonuses.placebo:Placebo",
        "product": "rrm.bonuses.composite:Product",
        "sum": "rrm.bonuses.composite:Sum",
    },
    "memory": {
        "tru": "rrm.memories.tru:TRU",
        "gru": "rrm.memories.gru:FrozenGRU",
        "fc": "rrm.memories.feed_forward:FeedForward",
        "trace": "rrm.memories.trace:Trace",
    },
    "stack": {
        "frame": "rrm.envs.stacking:FrameStack",
        "adaptive": "rrm.envs.stacking:AdaptiveStack",
    },
    "computation": {
        "counts": "rrm.computations.counts:Counting",
        "memories": "rrm.computations.memories:MemoryDynamics",
        "stack-cost": "rrm.computations.stack_cost:StackCost",
        "stack-theory": "rrm.computations.stack_theory:StackTheory",
        "bonus-map": "rrm.computations.bonus_map:BonusMap",
        "episode-movie": "rrm.computations.episode_movie:EpisodeMovie",
        "task": "rrm.computations.task:TaskSummary",
        "stack-contents": "rrm.computations.stack_contents:StackContents",
    },
}


def suite_of(name: str) -> str | None:
    suite, colon, _ = name.partition(":")
    return suite if colon and suite in SUITES else None


def is_outside(name: str) -> bool:
    """Return whether the task is another package's."""
    return suite_of(name) in OUTSIDE


def is_own(kind: str, name: str) -> bool:
    """Return whether the component is a user's."""
    return name not in BUILT_IN[kind] and not suite_of(name)


def normal_name(name: str) -> str:
    """Names ignore case, and `_` for `-`. Import paths and ids stay, but for MiniGrid's affixes."""
    name = re.sub(r"^minigrid:(?:MiniGrid-)?(.*?)(?:-v0)?$", r"minigrid:\1", name.strip())
    return name if ":" in name else name.lower().replace("_", "-")


def find(kind: str, written: Any) -> str:
    """Return the name under which records know the component."""
    name = normal_name(str(written))
    if name in BUILT_IN[kind] or live.is_live(name) or (kind == "env" and suite_of(name)):
        return name
    if ":" not in name:
        raise OptionError("name", f"unknown {kind} '{name}'. {suggestion(name, BUILT_IN[kind])}")
    module, _, attribute = name.partition(":")
    path = f"{module.removesuffix('.py').replace('/', '.')}:{attribute}"
    if not all(part.isidentifier() for part in path.replace(":", ".", 1).split(".")):
        raise OptionError("name", f"'{name}' is no import path. Write it as my_module:MyClass.")
    return path


@cache
def _adapted(adapter: str, original: Any) -> Any:
    """Make the class of a suite's task once, since that builds the task."""
    return resolve_name(adapter)(original)


def load(kind: str, written: Any) -> Any:
    """Return the component's class."""
    check_bytecode_by_content()
    name = find(kind, written)
    if kind == "env" and suite_of(name):
        suite, _, env_id = name.partition(":")
        return _adapted(SUITES[suite], env_id)
    if name not in BUILT_IN[kind] and sys.path[0] != str(Path.cwd()):
        sys.path.insert(0, str(Path.cwd()))
    try:
        found = (live.load if live.is_live(name) else resolve_name)(BUILT_IN[kind].get(name, name))
    except ModuleNotFoundError as error:
        module = name.partition(":")[0]
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        problem = f"there is no {module.replace('.', '/')}.py here, and no such installed module."
        raise OptionError("name", problem) from None
    if kind == "env" and not hasattr(found, "Options"):
        return _adapted("rrm.envs.foreign:adapt", found)
    return found


def load_section(kind: str, section: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return the class that a run's section names, and its validated options."""
    options = dict(section)
    found = load(kind, options.pop("name"))
    if kind == "env":
        options = upgrade_outside_task(options, found.Options.model_fields)
    return found, parse(found.Options, options)
