"""Traces many programs at once, each in a process that has loaded only what its job would."""

import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any

import loky
from toolz import groupby

from rrm.config.errors import OptionError, UserError
from rrm.identity.answers import Answer
from rrm.training import runtime
from rrm.training.bar import progress_bar

MOST_WORKERS = 8  # each holds several hundred MB
_ONE_CPU_THREAD = {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Question:
    """This is one call of `examine_task` or `examine_program`."""

    examine: Callable[..., Answer]
    arguments: tuple[Any, ...]
    name: str  # is the same for questions that have the same answer
    cache_key: str | None  # None if the answer must be found anew in each invocation
    own_modules: frozenset[str]  # the user's that it imports


def _start_worker() -> None:
    runtime.collect_less_garbage()
    runtime.prepare()


def _answer_together(questions: list[Question]) -> Iterator[tuple[Question, Answer | UserError]]:
    # JAX's caches grow with each trace, and loky rightly replaces a worker that has grown.
    warnings.filterwarnings("ignore", "A worker was restarted")
    count = min(loky.cpu_count(), MOST_WORKERS, 1 + len(questions) // 4)
    pool = loky.ProcessPoolExecutor(count, initializer=_start_worker, env=_ONE_CPU_THREAD)
    try:
        futures = {pool.submit(x.examine, *x.arguments): x for x in questions}
        for future in as_completed(futures):
            try:
                yield futures[future], future.result()
            except UserError as error:
                yield futures[future], error
            except BrokenProcessPool:
                problem = "ended Python while it was being traced, or ran out of memory."
                yield futures[future], OptionError("name", problem)
    finally:
        pool.shutdown(kill_workers=True)


def answer_all(
    questions: list[Question], what: str
) -> Iterator[tuple[Question, Answer | UserError]]:
    """Yield each answer as it arrives. `what` says in the plural what is traced."""
    if not questions:
        return
    print(f"Tracing {what}, to see which runs they make: {len(questions):,}.", file=sys.stderr)
    with progress_bar() as progress:
        bar = progress.add_task("tracing", total=len(questions))
        # A user's file may change JAX's flags, or rrm itself, for the rest of its process.
        for together in groupby(lambda question: question.own_modules, questions).values():
            for answered in _answer_together(together):
                progress.advance(bar)
                yield answered
