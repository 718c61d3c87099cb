"""What a training job asks of a scheduler, and what it was given."""

import re
from typing import Any

from rrm.config.run import RunConfig
from rrm.planning.identity import Identities
from rrm.training.capacity import job_megabytes


def gpu_asked(resources: Any) -> int:
    """1 for any of the ways in which Snakemake and its Slurm executor ask for a GPU, or else 0."""
    named = any(resources.get(key) for key in ("gpu", "gpu_model", "nvidia_gpu"))
    passed_on = f"{resources.get('gres') or ''} {resources.get('slurm_extra') or ''}"
    return int(named or bool(re.search(r"(^|,|--gres[= ]|--)gpu|(^|\s)-G", passed_on)))


def megabytes_asked(resources: Any) -> int:
    """Slurm's executor prefers the first, and a training job has one CPU."""
    return int(resources.get("mem_mb_per_cpu") or resources.get("mem_mb"))


def gains_from_gpu(identities: Identities, config: RunConfig) -> bool:
    """A table has no matmuls to speed up."""
    return identities.family("agent", config.agent["name"]) != "q"


def megabytes(identities: Identities, config: RunConfig, seeds: int) -> int:
    program = identities.program(config)
    return job_megabytes(program["state_bytes"], program["least_bytes"], seeds)
