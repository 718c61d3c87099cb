"""Narrows a sweep down to its best trial, and adds that to the scale's choices file."""

import math
from pathlib import Path

from filelock import FileLock

from rrm.analysis.measures import area
from rrm.config.choices import Choice, Choices, Trial, choices_file, load_choices
from rrm.records import files
from rrm.records.plan import PlannedRun, Sweep
from rrm.records.run import MANIFEST, read_run
from rrm.records.work import STATE


def _merit(trial: Trial) -> tuple[int, int, float]:
    scores = [score for score in trial.scores if score is not None]
    broken = max(trial.diverged, len(trial.scores) - len(scores))
    return len(trial.scores), -broken, sum(scores) / max(len(scores), 1)


def best(trials: list[Trial]) -> Trial:
    """Return the highest mean area, of those that lasted longest and then broke least.

    The first wins a tie.
    """
    return max(trials, key=_merit)


def _trial(root: Path, planned: list[PlannedRun]) -> Trial:
    runs = [read_run(root / run.directory) for run in planned]
    scores = [None if math.isnan(x) else float(f"{x:.5g}") for x in map(area, runs)]
    return Trial(values=planned[0].point, scores=scores, diverged=sum(x.diverged for x in runs))


def surviving_trials(root: Path, sweep: Sweep) -> tuple[list[list[PlannedRun]], bool]:
    """Return each trial's runs up to the first unfinished round, and whether that is the last."""
    possible = sweep.trials
    given = [runs[: sweep.rounds[0].seeds] for runs in possible]
    for later in sweep.rounds[1:]:
        if not all((root / run.directory / MANIFEST).exists() for runs in given for run in runs):
            return given, False
        merits = [_merit(_trial(root, runs)) for runs in given]
        ranking = sorted(range(len(given)), key=merits.__getitem__, reverse=True)
        for index in ranking[: later.trials]:
            given[index] = possible[index][: later.seeds]
    return given, True


def choose(root: Path, scale: str, sweep: Sweep) -> None:
    given, config = surviving_trials(root, sweep)[0], sweep.runs[0].config
    runs = {run.hash: read_run(root / run.directory) for planned in given for run in planned}
    trials = [_trial(root, planned) for planned in given]
    choice = Choice(
        scale=scale,
        agent=config.agent["name"],
        bonus=config.bonus["name"],
        chosen=best(trials).values,
        replaced=sweep.replaced,
        digest=sweep.digest,
        steps=config.steps,
        seconds=round(sum(run.record["train_seconds"] for run in runs.values())),
        commits=list(dict.fromkeys(run.record["provenance"]["commit"] for run in runs.values())),
        trials=trials,
        rungs=list(dict.fromkeys(run.config.rung for run in sweep.runs)),
    )
    with FileLock(root / STATE / "choices.lock"):
        entries = load_choices(root, [scale]).cells | {sweep.name: choice}
        choices = Choices(cells=dict(sorted(entries.items())))
        files.write_json(root / choices_file(scale), choices.model_dump())
