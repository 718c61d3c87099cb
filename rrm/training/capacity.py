"""How much memory there is, and whether a run fits in it."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import humanize
import psutil

from rrm.config.errors import UserError
from rrm.config.run import RunConfig

USABLE = 0.9  # the share of the memory that arrays may take
PROCESS_BYTES = 2**30  # Python, JAX and its compiler take about this before any array
SIZES = ("capacity", "rows", "table", "num_envs", "rollout", "batch", "width", "size", "waves")
MORE_OF_THE_CARD = (
    "By default that is 75% of the card. Raise its share, as with XLA_CLIENT_MEM_FRACTION=0.95"
)


def readable(size: float) -> str:
    return humanize.naturalsize(size, binary=True)


def _cgroup_limits(root: Path) -> Iterator[int]:
    """Of this process's control group, and of each that holds it, under cgroups 1 and 2."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            for folder in (group, *group.parents):
                file = "memory.limit_in_bytes" if controllers else "memory.max"
                with suppress(OSError, ValueError):
                    yield int((root / "sys/fs/cgroup" / controllers / folder / file).read_text())


def host_memory(root: Path = Path("/")) -> tuple[int, str]:
    """The tightest limit on this process, and what sets it."""
    limits = [(psutil.virtual_memory().total, "this machine has")]
    # A cluster may enforce its limit by watching the job, without any control group.
    cpus = int(os.environ.get("SLURM_CPUS_ON_NODE", 1))
    for name, units in {
        "RRM_MEMORY_MB": 1,
        "SLURM_MEM_PER_NODE": 1,
        "SLURM_MEM_PER_CPU": cpus,
    }.items():
        if megabytes := int(os.environ.get(name, 0)):
            limits.append((megabytes * units * 2**20, "the job's mem_mb allows"))
    limits += [(x, "this job's control group allows") for x in _cgroup_limits(root)]
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append((soft, "ulimit allows"))
    return min(limits, key=lambda limit: limit[0])


def check_fits(config: RunConfig, arrays: int, gpu: int | None = None, seeds: int = 1) -> None:
    """Check against the bytes of JAX's pool on the `gpu`, or else against the host's."""
    available, whose = (gpu, "JAX's pool on the GPU has") if gpu else host_memory()
    if (needed := arrays / USABLE + (0 if gpu else PROCESS_BYTES)) > available:
        sizes = {k: x for k, x in config.flat().items() if k.rpartition(".")[2] in SIZES}
        largest = sorted(sizes, key=lambda key: -float(sizes[key]))[:3]
        cures = ["seeds_per_job"] if seeds > 1 else [f"{k} ({sizes[k]:,})" for k in largest]
        more = MORE_OF_THE_CARD if gpu else "Give it more memory"
        raise UserError(
            f"{config.method} on {config.task} needs at least {readable(needed)}, and {whose} "
            f"{readable(available)}. {more}, or lower {' or '.join(cures)}."
        )


def most_side_by_side(state: int, peak: int, gpu: int | None) -> int:
    """Seeds that fit at once. While they are stacked or saved, the host holds a copy of each."""
    host = USABLE * (host_memory()[0] - PROCESS_BYTES)
    most = min(host / state, (USABLE * gpu - state) / peak) if gpu else host / (state + peak)
    return max(int(most), 1)


def job_megabytes(state: int, peak: int, seeds: int) -> int:
    """What a cluster should give a job, with room for what `peak` doesn't count."""
    return 3000 + (2 * peak + (seeds - 1) * state) // 2**20
