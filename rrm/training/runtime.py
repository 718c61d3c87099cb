"""Sets a process up for training: one thread, one device, and a shared compilation cache.

Call `prepare` before anything uses JAX. Later calls leave JAX's backend as it is.
"""

import atexit
import gc
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from rrm.config.errors import UserError
from rrm.config.imports import check_bytecode_by_content
from rrm.records.cache import cache_dir
from rrm.records.hashing import digest
from rrm.records.provenance import cpu_fact, processor

DEVICES = ("cpu", "gpu")
_claimed: list[BaseFileLock] = []  # held until the process ends


def visible_gpus() -> list[str]:
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        try:
            command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
            listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            listed = ""
    gpus = [name for name in listed.replace(",", " ").split() if name != "-1"]
    if not gpus:
        raise UserError(
            "A GPU was asked for, and none is visible. Check nvidia-smi and "
            "CUDA_VISIBLE_DEVICES, or run on the CPU."
        )
    return gpus


def claim_gpu() -> str:
    """Wait for a GPU that none of this user's other jobs on this machine holds."""
    gpus = visible_gpus()
    # Slurm may call the first GPU of every job, and of every step that has its own, 0.
    step = "SLURM_STEP_GPUS" in os.environ and os.environ.get("SLURM_STEP_ID")
    allocation = [os.environ.get("SLURM_JOB_ID"), step]
    folder = Path(tempfile.gettempdir()) / f"rrm-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    while True:
        for gpu in gpus:
            lock = FileLock(folder / digest([allocation, gpu]))
            with suppress(Timeout):
                lock.acquire(timeout=0)
                _claimed.append(lock)
                return gpu
        time.sleep(0.5)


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
            os.environ["CUDA_VISIBLE_DEVICES"] = claim_gpu()
        else:  # small matmuls gain nothing from threads, which make results depend on their number
            os.environ["PJRT_NPROC"] = "1"
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    if jax.config.values["jax_compilation_cache_dir"] is None:
        # Machines of a cluster may share a home but not an instruction set.
        folder = cache_dir() / "xla" / digest([processor(), cpu_fact("flags")])
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_compilation_cache_max_size", 2 * 2**30)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    try:
        return jax.devices(device)[0]
    except (RuntimeError, AssertionError):
        raise UserError(
            "A GPU was asked for, and JAX can't use one. Install the cuda extra, or run on the CPU."
        ) from None
