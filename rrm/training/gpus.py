"""This module hands each job a GPU of its own, whichever of its names the job knows it by."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from rrm.config.errors import UserError, say
from rrm.records.hashing import digest

_claimed = ExitStack()  # held until the process ends


def _nvidia_smi(*arguments: str) -> str:
    try:
        command = ["nvidia-smi", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ""


def _cards() -> dict[str, str]:
    """Return each card's model by its UUID, in the order of the PCI bus."""
    rows = _nvidia_smi("--query-gpu=uuid,name", "--format=csv,noheader").splitlines()
    return {uuid: model for uuid, _, model in (row.partition(",") for row in rows)}


def _devices(cards: dict[str, str]) -> dict[str, list[str]]:
    """Return the UUIDs of each card's MIG instances, or else its own."""
    instances = {
        card: re.findall(r"UUID: (MIG-[^)]+)", below)
        for card, below in re.findall(r"UUID: (GPU-[^)]+)\)((?:\n .*)*)", _nvidia_smi("-L"))
    }
    return {card: instances.get(card) or [card] for card in cards}


def _listed() -> list[str] | None:
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return None
    names = listed.replace(",", " ").split()
    return list(takewhile(lambda name: name != "-1", names))  # CUDA stops there too


def _visible() -> dict[str, list[str]]:
    """Return the names to choose from, each with the UUID of every device that it may mean."""
    listed, cards = _listed(), _cards()
    by_card = _devices(cards)
    devices = [device for found in by_card.values() for device in found]
    numbers = dict(zip(map(str, count()), cards, strict=False))
    if listed is None or (cards and numbers.keys() <= set(listed)):
        return {device: [device] for device in devices}
    # By default CUDA numbers the fastest card first, and nvidia-smi can't say which that is.
    by_bus = os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" or len(set(cards.values())) == 1

    def meanings(name: str) -> list[str]:
        if name in numbers:
            return by_card[numbers[name]] if by_bus else devices
        of_cards = [x for card in cards if card.startswith(name) for x in by_card[card]]
        return of_cards or [x for x in devices if x.startswith(name)] or [name]

    return {name: meanings(name) for name in listed}


def _is_shared() -> bool:
    """Return whether this job has a shard of a card, or a share of one through MPS."""
    return bool({"SLURM_SHARDS_ON_NODE", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"} & os.environ.keys())


def _choices() -> dict[str, list[str]]:
    """Return the names to choose from, each with the locks that it takes."""
    listed, job = _listed(), os.environ.get("SLURM_JOB_ID")
    if not job or (listed is None and not _is_shared()):
        return _visible()
    # Slurm keeps its jobs apart, or has them share a card on purpose. It may call the first GPU
    # of every job, and of every step that has its own, 0.
    step = "SLURM_STEP_GPUS" in os.environ and os.environ.get("SLURM_STEP_ID")
    names = _visible() if listed is None else listed  # Slurm may not name a shard's card
    return {name: [f"{job} {step} {name}"] for name in names}


def claim_gpu() -> str:
    """Wait for a GPU that none of this user's other jobs on this machine holds, and name it."""
    choices = _choices()
    if not choices:
        raise UserError(
            "A GPU was asked for, and none is visible. Check nvidia-smi and "
            "CUDA_VISIBLE_DEVICES, or run on the CPU."
        )
    folder = Path(tempfile.gettempdir()) / f"rrm-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    waiting = False
    while True:
        for name, locks in choices.items():
            with suppress(Timeout), ExitStack() as held:
                for lock in locks:
                    held.enter_context(FileLock(folder / digest(lock), timeout=0))
                _claimed.push(held.pop_all())
                return name
        if not waiting:
            say(f"Other jobs hold the GPUs {', '.join(choices)}. Waiting for one.")
        waiting = True
        time.sleep(0.5)


def take_gpu() -> None:
    """Have JAX, which is yet to be imported, use one GPU."""
    os.environ["CUDA_VISIBLE_DEVICES"] = claim_gpu()
    if _is_shared():  # JAX would take its whole pool at the start
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
