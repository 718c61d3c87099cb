"""Where training spends its time: `python -m benchmarks.profile ENV METHOD [key=value ...]`."""

import gzip
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.timing import print_table
from rrm.pipeline.single import configure
from rrm.training import runtime

ITERATIONS, SHOWN = 4, 12
_CONTAINERS = ("while", "cond", "call")  # their time is that of the operations inside them


def profile(env: str, method: str, changes: list[str]) -> Counter[str]:
    """Microseconds by the name of XLA's operation."""
    runtime.prepare()
    import jax

    from rrm.training.trainer import Trainer

    trainer = Trainer(configure(env, method, steps=10**11, scale="standard", set=changes))
    trainer.start()
    while trainer.steps <= trainer.config.agent.get("warmup", 0):
        trainer.advance(1)
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            trainer.advance(ITERATIONS)
        trace = json.loads(gzip.decompress(next(Path(folder).rglob("*.json.gz")).read_bytes()))
    spent: Counter[str] = Counter()
    for event in trace["traceEvents"]:
        if "hlo_op" in event.get("args", {}) and not event["name"].startswith(_CONTAINERS):
            spent[event["name"]] += event["dur"]
    return spent


if __name__ == "__main__":
    times = profile(sys.argv[1], sys.argv[2], sys.argv[3:])
    matmuls = sum(time for name, time in times.items() if re.match("dot|ynn_fusion", name))
    shares = [("all matmuls and library fusions", matmuls), *times.most_common(SHOWN)]
    rows = [{"operation": name, "share": f"{time / times.total():.1%}"} for name, time in shares]
    print_table(f"{sys.argv[2]} on {sys.argv[1]}", rows)
