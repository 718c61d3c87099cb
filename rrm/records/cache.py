"""This folder holds what is slow to make again, and safe to delete."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    return Path(os.environ.get("RRM_CACHE") or user_cache_path("rrm"))
