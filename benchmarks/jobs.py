"""Measures whole commands: a job's overhead, two jobs at once, memory, and planning."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import Row
from rrm.pipeline.scaffold import create_study
from rrm.records.run import read_run

BIN = Path(sys.executable).parent


def _train(folder: Path, method: str, steps: float, *seeds: int) -> tuple[float, float, float]:
    """Start a job for each seed at once: wall seconds, their mean training seconds, peak MB."""
    started, outs = time.perf_counter(), [Path(tempfile.mkdtemp(dir=folder)) for _ in seeds]
    command = [
        str(BIN / "rrm"),
        "train",
        "--env",
        "rocksample",
        "--method",
        method,
        "--steps",
        f"{steps:g}",
    ]
    jobs = [
        subprocess.Popen(
            [*command, "--seed", str(seed), "--out", str(out)],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for seed, out in zip(seeds, outs, strict=True)
    ]
    peak = max(os.wait4(job.pid, 0)[2].ru_maxrss for job in jobs) / 1024
    wall = time.perf_counter() - started
    return wall, sum(read_run(out).record["train_seconds"] for out in outs) / len(outs), peak


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, found = Path(name), {}
        create_study(folder)
        for method in ("ppo", "sac-tru"):
            _train(folder, method, 1e4, 0)  # warms the cache
            wall, training, _ = _train(folder, method, 1e5, 1)
            found[f"Seconds outside training, with a warm cache: {method}"] = wall - training
        short, alone = _train(folder, "ppo", 1e5, 1), _train(folder, "ppo", 1e6, 1)
        found["Peak MB over 100,000 steps"], found["Peak MB over 1,000,000 steps"] = (
            short[2],
            alone[2],
        )
        together = _train(folder, "ppo", 1e6, 1, 2)
        found["Throughput of two jobs on two cores, over one's"] = 2 * alone[0] / together[0]
        plan = [str(BIN / "snakemake"), "-n"]
        many = ["--config", "groups=exploration", "seeds=42"]
        env = os.environ | {"RRM_CACHE": str(folder / "cache")}
        for label, command in (
            ("`quick`, tracing every program", plan),
            ("`quick`, unchanged", plan),
            ("2,016 runs, unchanged", plan + many),
        ):
            started = time.perf_counter()
            subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)
            found[f"Seconds for `snakemake -n` on {label}"] = time.perf_counter() - started
    return [{"measure": name, "value": value} for name, value in found.items()]
