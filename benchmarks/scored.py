"""Trains runs that are not stored, and scores them by the report's rules."""

import math
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.timing import Row
from rrm.analysis.optima import ceiling, exact_random_score
from rrm.config import params
from rrm.config.claims import Bounds, load_claims
from rrm.config.run import RunConfig
from rrm.config.settings import Setting, from_command_line
from rrm.planning.grid import Planner
from rrm.training import runtime

CALIBRATION, RESERVED = 500_000, 600_000  # first seeds. Neither a group nor tuning has these.
RECORDS = Path(__file__).parent / "records"


def append(rows: Iterable[Row], records: Path, digits: int = 5) -> None:
    new, form = pd.DataFrame(rows), f"%.{digits}g"
    new.to_csv(records, mode="a", header=not records.exists(), index=False, float_format=form)


def standard() -> Planner:
    return Planner(params.nearest(), {"scale": "standard"})


def untuned(task: str, rung: int, method: str, changes: Iterable[Setting] = ()) -> RunConfig:
    settings = [*from_command_line({"rung": rung}), *changes]
    return standard().config(task, method, settings, tuned=False)


def bounds(task: str, env: dict[str, Any]) -> Bounds:
    runtime.prepare()
    from rrm.computations.task import NUM_ENVS, random_scores
    from rrm.envs.batch import EnvBatch
    from rrm.training.parts import build_task

    metric = "discounted_return"
    if given := load_claims(Path()).bounds.get(task):
        return given
    low = exact_random_score(env, metric)
    if math.isnan(low):
        low = random_scores(EnvBatch(build_task(env), NUM_ENVS))[metric]
    return Bounds(low=low, high=ceiling(env, metric))


def trained(configs: list[RunConfig]) -> Iterator[Row]:
    """Yield each run's final scores and its mean discounted return. They share one program."""
    runtime.prepare()
    from rrm.training.program import Program
    from rrm.training.trainer import Trainer

    program = Program(configs[0])
    for config in configs:
        trainer = Trainer(config, program.for_run(config))
        trainer.start()
        _, started = trainer.chunk.compiled, time.process_time()
        while not trainer.finished:
            trainer.advance(trainer.iterations)
        final, curve = trainer.final(), pd.DataFrame(trainer.curve())
        yield (
            {"seed": config.seed}
            | {key: final[key] for key in ("return", "discounted_return", "steps_to_first_reward")}
            | {"seconds": time.process_time() - started}
            | {"area": curve["discounted_return"].ffill().mean()}
        )
