"""A program as planning traced it, kept in the cache under its fingerprint.

A job that finds it there neither imports the tasks and learners nor traces them again.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from rrm.core.types import Tree
from rrm.planning.probe import cache_dir
from rrm.records import files
from rrm.training.stage import Stage
from rrm.training.state import RunState, by_name, name_of

if TYPE_CHECKING:
    from rrm.training.program import Program

MOST_KEPT = 2000  # each takes about 200 kB
FACTS = ("steps_per_iteration", "state_bytes", "least_bytes")
_ABOUT = "about"  # the entry of a file that holds JSON


def _path(fingerprint: str) -> Path:
    return cache_dir() / "programs" / f"{fingerprint}.npz"


def _plain(tree: Tree) -> Tree:
    """In built-in containers alone, with each array under the name that it had."""

    def opened(node: Any) -> Any:
        if isinstance(node, RunState):
            return _plain(vars(node))
        return node if jax.tree_util.all_leaves([node]) else by_name(node)

    return jax.tree.map(opened, tree, is_leaf=lambda node: type(node) not in (dict, list, tuple))


def _serialised(stage: Stage, used: list[int]) -> np.ndarray:
    """It takes only the knobs that are `used`, since the fingerprint knows of no others."""
    knobs, *like = stage.arguments

    def function(values: list[Any], *plain: Tree) -> Tree:
        arrays, given = by_name(plain), dict(zip(used, values, strict=True))
        arguments = jax.tree.map_with_path(lambda path, _: arrays[name_of(path)], like)
        return _plain(stage.function([given.get(i, x) for i, x in enumerate(knobs)], *arguments))

    exporter = jax.export.export(jax.jit(function), platforms=["cpu"])
    return np.frombuffer(exporter([knobs[i] for i in used], *_plain(like)).serialize(), np.uint8)


def export(program: "Program", used: list[int], least_bytes: int, fingerprint: str) -> None:
    if _path(fingerprint).exists():
        return
    stages = [program.init, program.chunk, program.saving, *program.evaluations]
    facts = (program.steps_per_iteration, program.state_bytes, least_bytes)
    about: dict[str, Any] = dict(zip(FACTS, facts, strict=True))
    about["stages"] = [(stage.effort, stage.donated) for stage in stages]
    # JAX refuses some programs, and the disk may be full. A job then traces its own.
    with suppress(Exception):
        arrays = {str(index): _serialised(stage, used) for index, stage in enumerate(stages)}
        arrays[_ABOUT] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        files.write_arrays(_path(fingerprint), arrays)


def _stage(content: np.ndarray, effort: Any, donated: list[int]) -> Stage:
    exported = jax.export.deserialize(bytearray(content))
    shapes = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in exported.in_avals]
    arguments = _with_states(jax.tree.unflatten(exported.in_tree, shapes)[0])

    def function(*arguments: Tree) -> Tree:
        return _with_states(exported.call(*_plain(arguments)))

    return Stage(function, arguments, effort, tuple(donated))


def _with_states(plain: Tree) -> Tree:
    def is_state(node: Any) -> bool:
        return isinstance(node, dict) and node.keys() == RunState.__annotations__.keys()

    return jax.tree.map(lambda x: RunState(**x) if is_state(x) else x, plain, is_leaf=is_state)


class Exported:
    """What a trainer needs of a `Program`, for one seed at a time on a CPU."""

    def __init__(self, arrays: dict[str, np.ndarray], knobs: list[float]) -> None:
        about = json.loads(arrays[_ABOUT].tobytes())
        self.traced_values = list(map(np.float32, knobs))
        self.steps_per_iteration, self.state_bytes, self.least_bytes = map(about.get, FACTS)
        stages = (_stage(arrays[str(index)], *x) for index, x in enumerate(about["stages"]))
        self.init, self.chunk, self.saving, *self.evaluations = stages

    def weights(self, state: RunState) -> dict[str, Tree]:
        return self.saving.compiled(self.traced_values, state)


def load(fingerprint: str, knobs: list[float]) -> Exported | None:
    path = _path(fingerprint)
    try:
        arrays = files.read_arrays(path)
    except files.DamagedError:
        return None
    with suppress(OSError):  # other jobs may be tidying it too
        path.touch()
        for old in sorted(path.parent.iterdir(), key=lambda x: -x.stat().st_mtime)[MOST_KEPT:]:
            old.unlink()
    return Exported(arrays, knobs)
