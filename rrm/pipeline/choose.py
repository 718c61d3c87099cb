"""Turns the runs of sibling sweeps into choices, and adds those to the scale's choices file."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from rrm.analysis import surface
from rrm.analysis.measures import area
from rrm.config import live
from rrm.config.choices import Choice, Choices, Trial, choices_file, load_choices
from rrm.config.settings import leaves
from rrm.planning import sampling
from rrm.records import files
from rrm.records.hashing import digest
from rrm.records.plan import Sweep
from rrm.records.run import Run, read_run
from rrm.records.work import STATE

Space = dict[str, sampling.Values]


def _position(key: str, values: sampling.Values, trial: Trial) -> float:
    if not isinstance(values, list):
        return sampling.position_of(values, trial.values[key])
    tried = [dict(leaves(key, value)).items() <= trial.values.items() for value in values]
    return (tried.index(True) + 0.5) / len(values)


def _values(space: Space, positions: np.ndarray) -> dict[str, Any]:
    point = map(sampling.value_at, space.values(), positions)
    return dict(leaf for pair in zip(space, point, strict=True) for leaf in leaves(*pair))


def _as_runs(space: Space, trials: dict[str, list[Trial]]) -> surface.Runs:
    """A trial that diverged, or has no score, counts as the worst of its sweep."""
    scores = []
    for own in trials.values():
        found = np.array([math.nan if x.diverged else x.scores[0] for x in own], float)
        scores += list(np.nan_to_num(found, nan=min(found[np.isfinite(found)], default=0)))
    every = [trial for own in trials.values() for trial in own]
    return surface.Runs(
        levels=[len(values) if isinstance(values, list) else 0 for values in space.values()],
        positions=np.array([[_position(*axis, x) for axis in space.items()] for x in every]),
        scores=np.array(scores),
        methods=np.array([name for name, own in trials.items() for _ in own]),
        places=np.array([trial.place for trial in every]),
    )


def _trials(sweep: Sweep, runs: list[Run]) -> list[Trial]:
    scores = [None if math.isnan(x) else float(f"{x:.5g}") for x in map(area, runs)]
    return [
        Trial(values=planned.point, scores=[score], diverged=int(run.diverged), place=place)
        for planned, run, score, place in zip(sweep.runs, runs, scores, sweep.places, strict=True)
    ]


def choices_of(root: Path, scale: str, sweeps: list[Sweep], made: Choices) -> dict[str, Choice]:
    """Choose for siblings. Those whose choice is `made` lend their trials, and keep it."""
    runs = {x.name: [read_run(root / run.directory) for run in x.runs] for x in sweeps}
    found = {x.name: (x.digest, _trials(x, runs[x.name])) for x in sweeps}
    for name in sorted(set(sweeps[0].siblings) - found.keys()):
        found[name] = made.cells[name].digest, made.cells[name].trials
    # Rows that behave alike have the same runs, which count once.
    space = sweeps[0].space
    pool = _as_runs(space, dict(found[name] for name in sorted(found)))
    sharing = surface.tuned_together(pool)
    choices = {}
    for sweep in sweeps:
        fitted = sharing if sweep.digest in sharing else [sweep.digest]
        best, spread = surface.choose(pool.of(fitted))
        config, own = sweep.runs[0].config, runs[sweep.name]
        choices[sweep.name] = Choice(
            scale=scale,
            agent=live.without_token(config.agent["name"]),
            bonus=live.without_token(config.bonus["name"]),
            chosen=_values(space, best),
            spread=[_values(space, positions) for positions in spread],
            fitted_to=[name for name in sorted(found) if found[name][0] in fitted],
            fitted_runs=len(pool.of(fitted).scores),
            replaced=sweep.replaced,
            digest=sweep.digest,
            steps=config.steps,
            seconds=round(sum(run.record["train_seconds"] for run in own)),
            commits=list(dict.fromkeys(run.record["provenance"]["commit"] for run in own)),
            trials=found[sweep.name][1],
            rungs=list(dict.fromkeys(run.config.rung for run in sweep.runs)),
        )
    return choices


def choose(root: Path, scale: str, sweeps: list[Sweep], made: Choices) -> None:
    new = choices_of(root, scale, sweeps, made)
    with FileLock(root / STATE / "choices.lock"):
        before = load_choices(root, [scale]).cells
        replaced = Choices(cells={name: before[name] for name in new if name in before})
        if replaced.cells:  # their trials may be recorded nowhere else
            kept = root / STATE / "replaced/tuning" / f"{scale}-{digest(replaced)}.json"
            files.write_json(kept, replaced.model_dump(exclude={"lenders"}))
        choices = Choices(cells=dict(sorted((before | new).items())))
        files.write_json(root / choices_file(scale), choices.model_dump(exclude={"lenders"}))
