"""Where, and with what, a run was made."""

import os
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rrm.records.hashing import package_versions

# What the workflow writes into git changes no run.
_GENERATED = (":!results", ":!report", ":!tuning", ":!dvc.lock")


def cpu_fact(field: str) -> str | None:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            name, _, value = line.partition(":")
            if name.strip() == field:
                return value.strip()
    return None


def processor() -> str:
    """Virtual machines give one name to several generations, so this adds their numbers."""
    name, family = cpu_fact("model name") or platform.machine(), cpu_fact("cpu family")
    return f"{name}, family {family}, model {cpu_fact('model')}" if family else name


def _git(root: Path, *arguments: str) -> str | None:
    try:
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def provenance(root: Path, device: str) -> dict[str, Any]:
    commit = _git(root, "rev-parse", "HEAD")
    status = ("status", "--porcelain", "--untracked-files=no", "--", ".", *_GENERATED)
    changed = bool(_git(root, *status)) if commit else None
    return {
        "commit": commit,
        "uncommitted_changes": changed,
        "packages": {"rrm": version("rrm"), "python": platform.python_version()}
        | package_versions(),
        "device": device,
        "processor": processor(),
        "threads": int(os.environ.get("PJRT_NPROC") or os.cpu_count() or 1),
    }
