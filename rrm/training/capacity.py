"""Refuses a run whose buffers can't fit in memory."""

from contextlib import suppress
from pathlib import Path

import psutil

from rrm.config.errors import UserError
from rrm.config.run import RunConfig


def readable(size: float) -> str:
    power = 3 if size >= 2**30 else 2 if size >= 2**20 else 1
    return f"{size / 1024**power:,.1f} {'KMG'[power - 1]}iB"


def host_memory() -> int:
    """The machine's memory, or a container's limit if that is less."""
    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def check_fits(config: RunConfig, needed: int, available: int | None = None) -> None:
    """By default, against the host's memory."""
    available = available or host_memory()
    if needed > 0.9 * available:
        keys = [key for key in config.flat() if key.endswith(".capacity")]
        raise UserError(
            f"{config.method} on {config.task} needs at least {readable(needed)} for its "
            f"{'replay' if keys else 'state'}, and the device has {readable(available)}. "
            f"Lower {' or '.join(keys) or 'agent.num_envs or agent.width'}."
        )
