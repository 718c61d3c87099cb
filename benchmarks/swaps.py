"""Gives tuned methods another's values: `python -m benchmarks.swaps [TASK ...]`.

On a maze's rung 1 it asks whether a method gains from the values of a lender, and whether its own
are worse than its tuning runs, which cover its ranges evenly. Its seeds are the first 20, which
tuning never sees. Whatever the file of records already has is not trained again.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import stored
from benchmarks.scored import RECORDS, append, bounds, standard
from benchmarks.timing import Row, print_table
from rrm.analysis.statistics import difference
from rrm.config.claims import load_claims
from rrm.config.errors import UserError
from rrm.config.settings import from_command_line
from rrm.identity.identities import Identities
from rrm.pipeline.failures import exit_on_errors
from rrm.records.plan import PlannedCondition

METHODS = ["ppo", "rnd-tru", "ppo-noveld", "ppo-trail"]
LENDERS = ["rnd-gru", "ppo-noveld"]
RUNG, SEEDS = 1, 20
OWN, RANGES = "own", "its ranges"


def swapped(task: str, processes: int | None) -> Iterator[Row]:
    planner, choices = standard(), {}
    for method in (*METHODS, *LENDERS):
        choice = planner.layers.choices.of(task, method)
        if choice is None or not choice.spread or choice.rungs != [RUNG]:
            raise UserError(f"{method} needs tuning on rung {RUNG} of {task}: `snakemake tune`.")
        choices[method] = choice
    conditions = {}
    for method in METHODS:
        for source, lender in {OWN: method, **{x: x for x in LENDERS if x != method}}.items():
            spread = []
            for values in choices[lender].spread:
                taken = {key: values[key] for key in choices[method].chosen} | {"rung": RUNG}
                spread.append(planner.config(task, method, from_command_line(taken)))
            conditions[method, source] = PlannedCondition("", "", spread, SEEDS)
    trained = stored.areas([*conditions.values()], Identities(Path.cwd()), processes)
    areas = dict(zip(conditions, trained, strict=True))
    scale = bounds(task, conditions[METHODS[0], OWN].config.env)
    for method in METHODS:
        tried = (trial.scores[0] for trial in choices[method].trials)
        areas[method, RANGES] = [area for area in tried if area is not None]
    for (method, source), own in areas.items():
        about = {"task": task, "method": method, "values": source}
        yield from (about | {"score": scale.normalise(area)} for area in own)


def summary(runs: pd.DataFrame) -> Iterator[Row]:
    """Give what each other source of values gains over a method's own, with Welch's interval."""
    claims = load_claims(Path())
    for (task, method), here in runs.groupby(["task", "method"], sort=False):
        scores = {name: x.to_numpy() for name, x in here.groupby("values", sort=False)["score"]}
        own = scores.pop(OWN)
        row: Row = {"task": task, "method": method, OWN: f"{own.mean():.2f}"}
        is_sound = True
        for source in (*LENDERS, RANGES):
            row[source] = "–"
            if source in scores:
                gain = difference(scores[source], own, claims.alpha)
                row[source] = f"{gain.value:+.2f} ± {gain.high - gain.value:.2f}"
                is_sound &= gain.low <= (0 if source == RANGES else claims.margin)
        yield row | {"no clear loss": is_sound}


def main(tasks: list[str], processes: int | None, out: Path) -> None:
    for task in tasks:
        if not out.exists() or task not in set(pd.read_csv(out)["task"]):
            append(swapped(task, processes), out)
    print_table("The gain from other values", list(summary(pd.read_csv(out))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["my-way-home", "pointmaze"])
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    parser.add_argument("--out", type=Path, default=RECORDS / "swaps.csv")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
