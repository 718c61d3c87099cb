"""Measures whole commands: two jobs at once, memory, and planning."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Row, at_once
from rrm.pipeline.scaffold import create_study

BIN = Path(sys.executable).parent


def _train(folder: Path, steps: float, *seeds: int) -> tuple[float, float]:
    """Start a job for each seed at once: wall seconds and peak MB."""
    outs = {seed: Path(tempfile.mkdtemp(dir=folder)) for seed in seeds}
    command = [str(BIN / "rrm"), "train", "--env", "rocksample", "--method", "ppo"]
    runs = [["--steps", f"{steps:g}", "--seed", str(x), "--out", str(outs[x])] for x in seeds]
    return at_once([command + run for run in runs], cwd=folder)


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, found = Path(name), {}
        create_study(folder)
        _train(folder, 1e4, 0)  # warms the cache
        short, alone = _train(folder, 1e5, 1), _train(folder, 1e6, 1)
        found["Peak MB over 100,000 steps"] = short[1]
        found["Peak MB over 1,000,000 steps"] = alone[1]
        together = _train(folder, 1e6, 1, 2)
        found["Throughput of two jobs on two cores, over one's"] = 2 * alone[0] / together[0]
        plan = [str(BIN / "snakemake"), "-n"]
        many = ["--config", "groups=exploration", "seeds=42"]
        env = os.environ | {"RRM_CACHE": str(folder / "cache")}
        for label, command in (
            ("`quick`, with an empty cache", plan),
            ("`quick`, unchanged", plan),
            ("`quick` with 42 seeds, unchanged", plan + many),
        ):
            seconds, _ = at_once([command], cwd=folder, env=env)
            found[f"Seconds for `snakemake -n` on {label}"] = seconds
    return [{"measure": name, "value": value} for name, value in found.items()]
