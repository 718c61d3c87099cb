"""How every benchmark measures: fresh processes, one thread, and CPU time in short windows.

A shared machine's speed drifts, so whatever is compared takes turns, a window at a time.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

CHECKOUT = Path(__file__).parents[1]
WINDOW_SECONDS = 0.5
Row = dict[str, Any]
Call = tuple[Any, ...]  # `module:function`, and its arguments


@dataclass(frozen=True)
class Workload:
    work: Callable[[], float]  # returns the units that it did
    facts: Row = field(default_factory=dict)


_held: list[Workload] = []  # by a worker, between its windows


def matmul() -> Workload:
    """FLOPs of a float32 product of two 1024 × 1024 matrices."""
    import jax

    matrix, multiply = jax.numpy.ones((1024, 1024)), jax.jit(jax.numpy.matmul)
    return Workload(lambda: 2 * multiply(matrix, matrix).block_until_ready().size * 1024)


def _prepare(cache: str, tree: Path) -> None:
    """From here on, rrm and the workloads are those of `tree`."""
    os.environ["RRM_CACHE"] = cache
    for name in [name for name in sys.modules if name.partition(".")[0] in ("rrm", "benchmarks")]:
        if name != __name__:
            del sys.modules[name]
    sys.path.insert(0, str(tree))
    import_module("rrm.training.runtime").prepare()


def _call(function: str, *arguments: Any) -> Any:
    module, _, name = function.partition(":")
    return getattr(import_module(f"benchmarks.{module}"), name)(*arguments)


def _hold(*call: Any) -> Row:
    _held.append(_call(*call))
    _held[0].work()
    return _held[0].facts | {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def _window() -> float:
    done, started = 0.0, time.process_time()
    while (spent := time.process_time() - started) < WINDOW_SECONDS:
        done += _held[0].work()
    return done / spent


@contextmanager
def _worker(tree: Path = CHECKOUT) -> Iterator[ProcessPoolExecutor]:
    """A new process with an empty compilation cache."""
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as cache,
        ProcessPoolExecutor(1, spawn, _prepare, (cache, tree)) as pool,
    ):
        yield pool


def isolated(*call: Any) -> Any:
    with _worker() as worker:
        return worker.submit(_call, *call).result()


def race(calls: list[Call], windows: int, trees: list[Path] | None = None) -> list[Row]:
    """Each workload's facts, and its `rates` per CPU-second, one for each window."""
    with ExitStack() as stack:
        workers = [stack.enter_context(_worker(x)) for x in trees or [CHECKOUT] * len(calls)]
        facts = [w.submit(_hold, *call).result() for w, call in zip(workers, calls, strict=True)]
        rounds = [[worker.submit(_window).result() for worker in workers] for _ in range(windows)]
    return [{"rates": np.array(rates)} | row for row, *rates in zip(facts, *rounds, strict=True)]


def at_once(commands: list[list[str]], **options: Any) -> tuple[float, float]:
    """Wall seconds until all have ended, and the peak MB of the largest process waited for."""
    started, peaks = time.perf_counter(), []
    with tempfile.TemporaryFile("w+") as log:
        for job in [subprocess.Popen(x, stdout=log, stderr=log, **options) for x in commands]:
            _, job.returncode, usage = os.wait4(job.pid, 0)
            if job.returncode:
                log.seek(0)
                sys.exit(f"{job.args!r} failed:\n{log.read()}")
            peaks.append(usage.ru_maxrss / 1024)
    return time.perf_counter() - started, max(peaks)


def print_table(title: str, rows: list[Row]) -> None:
    """As Markdown, ready for docs/speed.md."""

    def cell(name: str, value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        if name == "efficiency":
            return f"{value:.0%}"
        return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        names,
        ["---"] * len(names),
        *([cell(n, row.get(n, "")) for n in names] for row in rows),
    ]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
