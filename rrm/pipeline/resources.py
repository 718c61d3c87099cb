"""Reads what a scheduler has given a training job."""

import re
from typing import Any

from rrm.records.plan import Workers

# Slurm's names for a whole card, and for its two kinds of share of one.
_GPU_GRES = r"(gpu|shard|mps)\b"
_GPU_OPTION = rf"--gpus|(^|[\s'\"])-G|gres[/:]{_GPU_GRES}"  # those that the executor lets through


def gpu_asked(resources: Any) -> int:
    """Return 1 for any way in which Snakemake and its Slurm executor ask for a GPU, or else 0."""
    named = any(resources.get(key) for key in ("gpu", "gpu_model", "nvidia_gpu"))
    gres, extra = (str(resources.get(key)) for key in ("gres", "slurm_extra"))
    return int(bool(named or re.match(_GPU_GRES, gres) or re.search(_GPU_OPTION, extra)))


def workers_of(workflow: Any) -> Workers:
    """Count the training jobs that can run at once.

    Any expression for `gpu` counts as asking for one. Unless `--resources gpu=N` counts the GPUs, a
    population stays whole, since only many runs fill a card.
    """
    settings = workflow.resource_settings
    given = {
        name: str(resource.raw).strip("'\"")
        for resources in (settings.default_resources, settings.overwrite_resources.get("train"))
        for name, resource in (resources or {}).items()
        if resource.raw not in (None, 0, "0")
    }
    gpus = settings.resources.get("gpu").value or 1
    return Workers(settings.nodes or settings.cores or 1, gpu_asked(given) * gpus)


def megabytes_asked(resources: Any) -> int:
    """Slurm's executor prefers the first, and a training job has one CPU."""
    return int(resources.get("mem_mb_per_cpu") or resources.get("mem_mb"))
