"""Sets a process up for training: one thread, one device, and a shared compilation cache.

Call `prepare` before anything uses JAX. Later calls leave JAX's backend as it is.
"""

import atexit
import gc
import os
import sys
from typing import Any

from rrm.config.errors import UserError
from rrm.config.imports import check_bytecode_by_content
from rrm.training.gpus import take_gpu

DEVICES = ("cpu", "gpu")


def collect_less_garbage() -> None:
    """Spare a short-lived process the second that scanning the objects of tracing costs."""
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)


def prepare(device: str = "cpu") -> Any:
    """Return the JAX device to train on."""
    if device not in DEVICES:
        raise UserError(f"--device: should be cpu or gpu, not '{device}'.")
    check_bytecode_by_content()
    if "jax" not in sys.modules:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        os.environ["JAX_PLATFORMS"] = "cuda,cpu" if device == "gpu" else "cpu"
        if device == "gpu":
            take_gpu()
    import jax
    from jax._src.xla_bridge import backends_are_initialized

    from rrm.training.compilation_cache import use_compilation_cache
    from rrm.training.jax_flags import check_jax_flags

    # Small matmuls gain nothing from threads, which make results depend on their number.
    if device == "cpu" and not backends_are_initialized():
        os.environ["PJRT_NPROC"] = "1"
    check_jax_flags()
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    use_compilation_cache()
    try:
        return jax.devices(device)[0]
    except (RuntimeError, AssertionError):
        raise UserError(
            "A GPU was asked for, and JAX can't use one. Install the cuda extra, or run on the CPU."
        ) from None
