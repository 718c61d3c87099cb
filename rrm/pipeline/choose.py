"""Picks a sweep's best trial, and adds it to the scale's choices file."""

import math
from pathlib import Path

from filelock import FileLock

from rrm.analysis.measures import area
from rrm.config.choices import Choice, Choices, Trial, choices_file, load_choices
from rrm.planning.grouping import grouped
from rrm.planning.tuning import Sweep
from rrm.records import files
from rrm.records.run import read_run
from rrm.records.work import STATE


def best(trials: list[Trial]) -> Trial:
    """The highest mean area, among the trials with the fewest broken runs. The first wins a tie."""

    def merit(trial: Trial) -> tuple[int, float]:
        scores = [score for score in trial.scores if score is not None]
        broken = max(trial.diverged, len(trial.scores) - len(scores))
        return -broken, sum(scores) / max(len(scores), 1)

    return max(trials, key=merit)


def choose(root: Path, scale: str, sweep: Sweep) -> None:
    runs, trials = {run.hash: read_run(root / run.directory) for run in sweep.runs}, []
    for planned in grouped(sweep.runs, lambda run: repr(run.point)).values():
        seeds = [runs[run.hash] for run in planned]
        scores = [None if math.isnan(x) else float(f"{x:.5g}") for x in map(area, seeds)]
        diverged = sum(run.diverged for run in seeds)
        trials.append(Trial(values=planned[0].point, scores=scores, diverged=diverged))
    config = sweep.runs[0].config
    choice = Choice(
        scale=scale,
        agent=config.agent["name"],
        bonus=config.bonus["name"],
        chosen=best(trials).values,
        replaced=sweep.replaced,
        digest=sweep.digest,
        fingerprint=runs[sweep.runs[0].hash].fingerprint,
        steps=config.steps,
        seconds=round(sum(run.record["train_seconds"] for run in runs.values())),
        commits=list(dict.fromkeys(run.record["provenance"]["commit"] for run in runs.values())),
        trials=trials,
    )
    with FileLock(root / STATE / "choices.lock"):
        cells = load_choices(root, [scale]).cells | {sweep.name: choice}
        files.write_json(
            root / choices_file(scale), Choices(cells=dict(sorted(cells.items()))).model_dump()
        )
