"""All that a run holds on the device, and the names under which its arrays are stored."""

from typing import Any

import jax
from flax import struct

from rrm.core.types import Array, Metrics, Tree


class RunState(struct.PyTreeNode):
    """Random keys are derived from the seed and the iteration."""

    seed: Array
    iteration: Array
    envs: Tree
    agent: Tree
    agent_carry: Tree
    bonus: Tree
    bonus_carry: Tree
    bonus_scale: Tree
    tally: Tree
    sums: Metrics  # since the last point of the curve


def name_of(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")


def by_name(tree: Tree) -> dict[str, Any]:
    return {name_of(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}
