"""XLA's CPU options, at three levels that trade compilation time for speed."""

from functools import cache
from typing import Any

import jax

from rrm.config.run import Effort
from rrm.core.devices import on_cpu

# Level 1 already vectorises, and runs these programs faster than the default level.
_FULL = {
    "xla_backend_optimization_level": 1,
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_parallel_codegen_split_count": 1,
    # At these sizes a call into the YNN library costs more than it saves, and XLA's own code for a
    # small matmul is faster.
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_cpu_multi_thread_eigen": False,
    "xla_disable_hlo_passes": "tree_reduction_rewriter",  # it makes three kernels of a short sum
}
# The older code generator compiles in half the time.
_LIGHT = _FULL | {"xla_cpu_use_fusion_emitters": False}
_LEVELS = {"full": _FULL, "light": _LIGHT, "none": _LIGHT | {"xla_backend_optimization_level": 0}}


@cache
def _known(name: str, value: Any) -> bool:
    """XLA retires options between releases, and refuses those it doesn't know."""
    try:
        jax.jit(lambda: None).lower().compile({name: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True


def compiler_options(effort: Effort) -> dict[str, Any]:
    if not on_cpu():
        return {}
    return {name: value for name, value in _LEVELS[effort].items() if _known(name, value)}
