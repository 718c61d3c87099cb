"""Reads what a scheduler has given a training job."""

import re
from typing import Any


def gpu_asked(resources: Any) -> int:
    """Return 1 for any way in which Snakemake and its Slurm executor ask for a GPU, or else 0."""
    named = any(resources.get(key) for key in ("gpu", "gpu_model", "nvidia_gpu"))
    passed_on = f"{resources.get('gres') or ''} {resources.get('slurm_extra') or ''}"
    return int(named or bool(re.search(r"(^|,|--gres[= ]|--)gpu|(^|\s)-G", passed_on)))


def megabytes_asked(resources: Any) -> int:
    """Slurm's executor prefers the first, and a training job has one CPU."""
    return int(resources.get("mem_mb_per_cpu") or resources.get("mem_mb"))
