"""How every benchmark measures: one fresh process, one thread, CPU time, the best window."""

import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import Any

from rrm.training import runtime

WINDOWS, WINDOW_SECONDS = 6, 0.5
Row = dict[str, Any]


def best_rate(work: Callable[[], float]) -> float:
    """Units per CPU-second, where each call returns the units that it did. Noise only slows."""
    work()
    rates = []
    for _ in range(WINDOWS):
        done, started = 0.0, time.process_time()
        while (spent := time.process_time() - started) < WINDOW_SECONDS:
            done += work()
        rates.append(done / spent)
    return max(rates)


def matmul_rate() -> float:
    """FLOPs per CPU-second of a float32 product of two 1024 × 1024 matrices."""
    import jax

    matrix, multiply = jax.numpy.ones((1024, 1024)), jax.jit(jax.numpy.matmul)
    return best_rate(lambda: 2 * multiply(matrix, matrix).block_until_ready().size * 1024)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _measure(function: str, arguments: tuple[Any, ...], cache: str) -> Row:
    os.environ["RRM_CACHE"] = cache
    runtime.prepare()
    module, _, name = function.partition(":")
    return getattr(import_module(f"benchmarks.{module}"), name)(*arguments)


def isolated(function: str, *arguments: Any) -> Any:
    """Call `module:function` in a new process with an empty compilation cache."""
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor(1, spawn) as pool:
        return pool.submit(_measure, function, arguments, cache).result()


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
