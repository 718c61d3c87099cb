"""Today's speed as a ratio to a commit's: `python -m benchmarks.against COMMIT [SECTION ...]`.

Both sides use the commit's params.yaml, so the work is the same. They take turns, and need an idle
machine.
"""

import argparse
import io
import itertools
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.timing import CHECKOUT, Row, at_once, print_table, race
from rrm.records.run import read_run

TASKS = ("clock", "rocksample", "pointmaze", "my-way-home")
METHODS = ("ppo", "rnd-tru", "sac", "sac-tru")
WINDOWS = 8


@contextmanager
def tree_of(commit: str) -> Iterator[Path]:
    archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    with tempfile.TemporaryDirectory() as name, tarfile.open(fileobj=io.BytesIO(archive)) as tree:
        tree.extractall(name, filter="data")
        yield Path(name)


def _python(code: Path, cache: str, *arguments: str) -> tuple[float, float]:
    """Wall seconds and peak MB of a command that imports rrm from `code`."""
    env = os.environ | {"PYTHONPATH": str(code), "RRM_CACHE": cache}
    return at_once([[sys.executable, "-P", *arguments]], env=env)


def training(old: Path) -> Iterator[Row]:
    """At `standard` scale. Each ratio is today's over the commit's."""
    ratios = []
    for task, method in itertools.product(TASKS, METHODS):
        then, now = race([("ours:training", task, method, {})] * 2, WINDOWS, [old, CHECKOUT])
        keys = ("rates", "compile s", "peak MB")
        ratios.append({f"{key} ratio": float(np.median(now[key] / then[key])) for key in keys})
        today = {"steps/s": now["rates"].max(), "compile s": now["compile s"]}
        yield {"task": task, "method": method} | today | ratios[-1]
    yield {"task": "geometric mean"} | {k: float(gmean([x[k] for x in ratios])) for k in ratios[0]}


def jobs(old: Path) -> Iterator[Row]:
    """`rrm train`: seconds outside training and peak memory, with a cold cache and a warm one"""

    def outside(code: Path, cache: str, method: str) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as out:
            run = ["--env", "rocksample", "--method", method, "--steps", "2e4", "--out", out]
            wall, peak = _python(code, cache, "-m", "rrm.cli", "train", "--scale", "standard", *run)
            return wall - read_run(Path(out)).record["train_seconds"], peak

    for method in ("ppo", "sac-tru"):
        with tempfile.TemporaryDirectory() as cache:
            turns = [[outside(code, cache, method) for code in (old, CHECKOUT)] for _ in range(4)]
        for state, (then, now) in {
            "cold": np.array(turns[0]),
            "warm": np.min(turns[1:], 0),
        }.items():
            today = dict(zip(("seconds", "peak MB"), now, strict=True))
            ratios = dict(zip(("time ratio", "memory ratio"), now / then, strict=True))
            yield {"method": method, "cache": state} | today | ratios


def quick(old: Path) -> Iterator[Row]:
    """Minutes for `quick` on a fresh clone. Here each side has its own settings."""
    with tree_of("HEAD") as new:
        for side, code in {"the commit": old, "HEAD": new}.items():
            with chdir(code), tempfile.TemporaryDirectory() as cache:
                seconds, _ = _python(code, cache, "-m", "snakemake", "--cores", "all")
            runs = len([*code.glob("results/runs/*/*/*/run.json")])
            yield {"code": side, "runs": runs, "minutes": seconds / 60}


SECTIONS = {section.__name__: section for section in (training, jobs, quick)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("sections", nargs="*", default=[*SECTIONS], help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    with tree_of(arguments.commit) as tree, chdir(tree):
        for name in arguments.sections:
            print_table(str(SECTIONS[name].__doc__), list(SECTIONS[name](tree)))
