"""Jobs claim GPUs on made-up machines, whose nvidia-smi is a script."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from unittest import mock

import pytest

from rrm.config.errors import UserError
from rrm.training import gpus

ONE = {"GPU-aa11": "A100"}
ALIKE = ONE | {"GPU-bb22": "A100"}
MIXED = {"GPU-aa11": "T400", "GPU-bb22": "A100"}
SPLIT = {"GPU-aa11": "A100 in MIG mode"}
INSTANCES = """
  MIG 3g.20gb     Device  0: (UUID: MIG-cc33)
  MIG 3g.20gb     Device  1: (UUID: MIG-dd44)"""
WAITS = "waits"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Give a function that installs cards, and returns one that starts a job."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(gpus, "time", mock.Mock(**{"sleep.side_effect": InterruptedError}))

    def job(visible=None, **env):
        env |= {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
        with mock.patch.dict(os.environ, env | {"PATH": str(tmp_path)}, clear=True):
            try:
                gpus.take_gpu()
            except InterruptedError:
                return WAITS
            job.env = dict(os.environ)
            return os.environ["CUDA_VISIBLE_DEVICES"]

    def install(cards):
        table = "\n".join(f"{uuid}, {model}" for uuid, model in cards.items())
        listing = "\n".join(
            f"GPU {n}: {model} (UUID: {uuid}){INSTANCES * ('MIG' in model)}"
            for n, (uuid, model) in enumerate(cards.items())
        )
        script = f'#!/bin/sh\nif [ "$1" = -L ]; then echo "{listing}"; else echo "{table}"; fi\n'
        (tmp_path / "nvidia-smi").write_text(script)
        (tmp_path / "nvidia-smi").chmod(0o755)
        return job

    with ExitStack() as claimed:
        monkeypatch.setattr(gpus, "_claimed", claimed)
        yield install


@pytest.mark.parametrize(
    ("cards", "visible", "given"),
    [
        (ONE, ["0", None], ["GPU-aa11", WAITS]),
        (ONE, [None, "0", "GPU-aa", "GPU-aa11"], ["GPU-aa11", WAITS, WAITS, WAITS]),
        (ALIKE, ["1", "GPU-b", None, None], ["1", WAITS, "GPU-aa11", WAITS]),
        (ALIKE, ["0,-1,1", "0,-1,1"], ["0", WAITS]),
        (MIXED, ["0", "GPU-aa", "GPU-bb"], ["0", WAITS, WAITS]),
        (MIXED, ["GPU-bb", "0", "GPU-aa"], ["GPU-bb", WAITS, "GPU-aa"]),
        (MIXED, ["0,1", "0,1", None], ["GPU-aa11", "GPU-bb22", WAITS]),
        (SPLIT, ["MIG-cc", None, None, "0"], ["MIG-cc", "MIG-dd44", WAITS, WAITS]),
        (SPLIT, ["GPU-aa", "MIG-dd44"], ["GPU-aa", WAITS]),
    ],
)
def test_no_two_jobs_hold_one_device_under_any_of_its_names(machine, cards, visible, given):
    assert list(map(machine(cards), visible)) == given


def test_numbers_by_the_bus_are_exact_on_mixed_cards(machine):
    job = machine(MIXED)
    assert job("1", CUDA_DEVICE_ORDER="PCI_BUS_ID") == "1"
    assert [job("GPU-bb22"), job(None)] == [WAITS, "GPU-aa11"]


@pytest.mark.parametrize("visible", ["", "-1", "-1,0"])
def test_hidden_cards_are_not_taken(machine, visible):
    with pytest.raises(UserError, match="none is visible"):
        machine(ONE)(visible)


def test_slurm_keeps_its_own_jobs_apart_where_it_hands_out_gpus(machine):
    job = machine(ONE)
    assert [job("0", SLURM_JOB_ID=n) for n in "787"] == ["0", "0", WAITS]
    assert "XLA_PYTHON_CLIENT_PREALLOCATE" not in job.env
    assert [job(None, SLURM_JOB_ID=n) for n in "56"] == ["GPU-aa11", WAITS]


@pytest.mark.parametrize("share", ["SLURM_SHARDS_ON_NODE", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"])
def test_a_job_with_a_share_of_a_card_leaves_memory_for_the_others(machine, share):
    job = machine(ONE)
    assert job("0", SLURM_JOB_ID="7", **{share: "1"}) == "0"
    assert job.env["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
    assert [job(None, SLURM_JOB_ID=n, **{share: "1"}) for n in "89"] == ["GPU-aa11"] * 2


@pytest.mark.parametrize("slurm", [{}, {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "3,5"}])
def test_a_waiting_job_gets_the_gpu_of_one_that_ends(study, tmp_path, slurm):
    code = "from rrm.training.gpus import claim_gpu; print(claim_gpu(), flush=True); input()"
    env = study.env | slurm | {"CUDA_VISIBLE_DEVICES": "3,5", "TMPDIR": str(tmp_path)}
    env["PATH"] = ""  # without this machine's nvidia-smi
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": env}
    jobs = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(2)]
    claimed = [job.stdout.readline().strip() for job in jobs]
    third = subprocess.Popen([sys.executable, "-c", code], **pipes)
    jobs[1].communicate("\n")
    assert sorted(claimed) == ["3", "5"]
    assert third.communicate("\n")[0].strip() == claimed[1]
    jobs[0].communicate("\n")
