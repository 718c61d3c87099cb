"""Measures populations on a CPU: `python -m benchmarks.populations`.

Each figure is of real jobs, in a new study with an empty cache.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.timing import Row, at_once, print_table
from rrm.pipeline.scaffold import create_study

BIN = Path(sys.executable).parent
PANEL = """
panels:
  mine:
    rates:
      envs: {task}
      methods: rnd-tru
      set: {settings}
      vary: {{bonus.scale: {scales}}}
"""
TINY = "{steps: 65536, optimise: light}"


def _study(folder: Path, runs: int, task: str, settings: str) -> Path:
    study = Path(tempfile.mkdtemp(dir=folder))
    create_study(study)
    scales = [float(f"{x:.4g}") for x in np.geomspace(0.01, 1, runs)]
    panel = PANEL.format(task=task, settings=settings, scales=scales)
    text = (study / "params.yaml").read_text()
    (study / "params.yaml").write_text(text.replace("\npanels:\n", panel, 1))
    return study


def _plan(study: Path, scale: str, cores: int, *more: str) -> list[list[str]]:
    """Have the workflow plan the panel, and return its training jobs' commands."""
    config = ["--config", f"scale={scale}", "groups=mine", "seeds=1", *more]
    command = [str(BIN / "snakemake"), "--cores", str(cores), "--until", "compute", "--no-hooks"]
    at_once([command + config], cwd=study)
    (plan,) = study.glob(".rrm/plans/*/all/0.json")
    return [["train", str(plan), job[-1], "0"] for job in json.loads(plan.read_text())["jobs"]]


def _records(study: Path) -> list[Path]:
    return sorted(study.glob("results/runs/*/*/*/run.json"))


def _in_processes(study: Path, jobs: list[list[str]], vmap: bool) -> tuple[float, float]:
    """Return the wall seconds and the peak MB."""
    env = os.environ | {"RRM_VMAP": str(int(vmap)), "RRM_CACHE": str(study / "cache")}
    env["PYTHONPATH"] = str(Path(__file__).parents[1])
    return at_once(
        [[sys.executable, "-m", "benchmarks.populations", *x] for x in jobs], cwd=study, env=env
    )


def _job_with_its_host_time(*arguments: str) -> None:
    """Run a job, and note the seconds of its turns and of the device within them."""
    from rrm.pipeline import jobs
    from rrm.training import runtime

    runtime.prepare()
    import jax

    from rrm.training.population import Population

    seconds = {"turns": 0.0, "device": 0.0}

    def timed(name: str, function: object) -> object:
        def call(*given: object) -> object:
            started = time.perf_counter()
            result = jax.block_until_ready(function(*given))  # type: ignore[operator]
            seconds[name] += time.perf_counter() - started
            return result

        return call

    # Choosing the width has compiled the lanes before any turn begins.
    with (
        mock.patch.object(Population, "train", timed("turns", Population.train)),
        mock.patch("jax.stages.Compiled.__call__", timed("device", jax.stages.Compiled.__call__)),
    ):
        jobs.main(*arguments)
    Path("seconds.json").write_text(json.dumps(seconds))


def in_turn(folder: Path) -> Row:
    study, cores = _study(folder, 24, "my-way-home", "{rung: 1}"), os.cpu_count() or 1
    jobs = _plan(study, "standard", cores)
    seconds, _ = _in_processes(study, jobs, vmap=False)
    training = sum(json.loads(x.read_text())["train_seconds"] for x in _records(study))
    share = training / (seconds * len(jobs))
    return {"runs": len(_records(study)), "jobs": len(jobs), "seconds": seconds, "training": share}


def _curves(study: Path) -> pd.DataFrame:
    return pd.concat(pd.read_csv(x.with_name("curve.csv")) for x in _records(study))


def side_by_side(folder: Path, runs: int) -> Row:
    study, single = (_study(folder, runs, "clock", TINY) for _ in range(2))
    seconds, megabytes = _in_processes(study, _plan(study, "smoke", 1), vmap=True)
    spent = json.loads((study / "seconds.json").read_text())
    _in_processes(single, _plan(single, "smoke", os.cpu_count() or 1), vmap=False)
    ours, theirs = (_curves(x)["value_loss"].to_numpy().reshape(runs, -1) for x in (study, single))
    errors = np.abs(ours / theirs - 1)
    return {
        "runs": runs,
        "seconds": seconds,
        "after compiling": spent["turns"],
        "host's share of that": 1 - spent["device"] / spent["turns"],
        "peak MB": megabytes,
        "error at the first point": errors[:, 0].max(),
        "median error at the last": np.median(errors[:, -1]),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        title = "Full-length runs of rnd-tru on My Way Home, at different settings, in turn"
        print_table(title, [in_turn(Path(name))])
        rows = [side_by_side(Path(name), runs) for runs in (26, 256)]
        print_table("Tiny runs under vmap, and their value loss against single runs'", rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        _job_with_its_host_time(*sys.argv[1:])
    else:
        main()
