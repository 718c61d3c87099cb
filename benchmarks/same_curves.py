"""Checks that today's code trains as a commit's did: `python -m benchmarks.same_curves COMMIT`.

Both sides train a short run of each agent, bonus, memory, stack and task, with the commit's
`standard` settings. Curves, weights and scores must be the same to the last bit.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.against import tree_of
from benchmarks.timing import CHECKOUT
from rrm.records.run import read_run

STEPS = 24_000
RUNS = [
    ("clock", "ppo", []),
    ("clock", "sac-oracle", []),
    ("clock", "rnd-trace", []),
    ("rocksample", "rnd-gru", []),
    ("rocksample", "sac", []),
    ("rocksample", "ppo-oracle", ["bonus.over=trajectories"]),
    ("pointmaze", "ppo-icm", []),
    ("pointmaze", "sac-tru", []),
    ("pointmaze", "rnd-fc", ["bonus=cfn", "bonus.prioritised=true"]),
    ("my-way-home", "rnd-tru", []),
    ("my-way-home", "sac-icm", []),
    ("my-way-home", "ppo", ["env.width=36", "env.height=36", "steps=4096"]),
    ("tmaze", "q-adaptive", ["env.length=4", "env.continual=true"]),
    ("tmaze", "ppo-frame-full", ["env.length=4", "stack.reader=lstm", "agent.width=16"]),
    ("cartpole-position", "ppo-adaptive", ["stack.reader=transformer", "agent.width=16"]),
    ("cartpole-velocity", "adaptive-rnd-tru", []),
    ("pocket-cube", "ppo-frame", []),
    ("gymnax:Pendulum-v1", "sac-tru-input", ["steps=4096"]),
]
TRAIN = """
import json, sys, rrm
for index, (task, method, changes) in enumerate(json.loads(sys.argv[1])):
    changes = [f"steps={sys.argv[2]}", *changes]
    rrm.train(task, method, 3, scale="standard", set=changes, out=f"{sys.argv[3]}/{index}")
"""


def start(code: Path, settings: Path, out: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-c", TRAIN, json.dumps(RUNS), str(STEPS), str(out)]
    return subprocess.Popen(command, cwd=settings, env=os.environ | {"PYTHONPATH": str(code)})


def outcome(directory: Path) -> object:
    run = read_run(directory)
    weights = {name: array.tobytes() for name, array in run.weights().items()}
    return run.record["files"]["curve.csv"], run.record["final"], run.record["evaluation"], weights


def main(commit: str) -> int:
    with tree_of(commit) as old, tempfile.TemporaryDirectory() as name:
        then, now = Path(name, "then"), Path(name, "now")
        if any([side.wait() for side in (start(old, old, then), start(CHECKOUT, old, now))]):  # noqa: C419
            return 2
        same = [outcome(then / str(i)) == outcome(now / str(i)) for i in range(len(RUNS))]
    for (task, method, changes), agrees in zip(RUNS, same, strict=True):
        print("same   " if agrees else "DIFFERS", task, method, *changes)
    return int(not all(same))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    sys.exit(main(parser.parse_args().commit))
