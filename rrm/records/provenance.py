"""Where, and with what, a run was made."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rrm.config.identity import package_versions


def processor(field: str = "model name") -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith(field):
                return line.partition(":")[2].strip()
    return platform.machine()


def _git(root: Path, *arguments: str) -> str | None:
    try:
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def provenance(root: Path, device: str) -> dict[str, Any]:
    commit = _git(root, "rev-parse", "HEAD")
    changed = bool(_git(root, "status", "--porcelain", "--untracked-files=no")) if commit else None
    return {
        "commit": commit,
        "uncommitted_changes": changed,
        "packages": {"rrm": version("rrm"), "python": platform.python_version()}
        | package_versions(),
        "device": device,
        "processor": processor(),
    }
