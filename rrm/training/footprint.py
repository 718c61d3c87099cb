"""The memory that a program takes: a floor from its trace, and the true figure once compiled."""

from typing import Any

import jax
from jax.extend import core

from rrm.core.types import Tree

# The compiler can fuse away the results of most other operations.
_STORED = ("dot_general", "conv_general_dilated", "scan", "while")


def tree_bytes(tree: Tree) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))


def largest_array(jaxpr: core.Jaxpr) -> int:
    sizes = [0]
    for equation in jaxpr.eqns:
        if equation.primitive.name in _STORED:
            sizes += [tree_bytes(x.aval) for x in equation.outvars]
        sizes += map(largest_array, core.jaxprs_in_params(equation.params))
    return max(sizes)


def compiled_bytes(compiled: Any) -> int:
    used = compiled.memory_analysis()
    held = used.argument_size_in_bytes + used.output_size_in_bytes - used.alias_size_in_bytes
    return held + used.temp_size_in_bytes
