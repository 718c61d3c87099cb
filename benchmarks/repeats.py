"""Repeats tuning and seeds on independent seeds: `python -m benchmarks.repeats`.

It runs the whole procedure for plain PPO and the three RND rows on My Way Home's rung 1, and asks
whether the repetitions agree within their own intervals. Repetition 0 has the seeds of `tune` and
`publish`. Whatever the file of records already has is not trained again.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks import stored
from benchmarks.scored import RECORDS, append, bounds
from benchmarks.timing import Row, print_table
from rrm.analysis.luck import Luck
from rrm.analysis.rules import REFUTED, SUPPORTED, Rule, compare
from rrm.analysis.statistics import difference
from rrm.config import params
from rrm.config.choices import Choice, Choices
from rrm.config.claims import load_claims
from rrm.config.settings import from_command_line
from rrm.identity.identities import Identities
from rrm.pipeline.choose import choices_of
from rrm.pipeline.failures import exit_on_errors
from rrm.planning.grid import Planner
from rrm.planning.tuning import searches, sweeps_of
from rrm.records.plan import FIRST_SEED, PlannedCondition

TASK, RUNG, SEEDS = "my-way-home", 1, 20
METHODS = ["ppo", "rnd-fc", "rnd-gru", "rnd-tru"]
PAIRS = [  # that the paper's claims compare
    *((history, other) for other in ("ppo", "rnd-fc") for history in ("rnd-gru", "rnd-tru")),
    ("rnd-tru", "rnd-gru"),
]
APART = 30_000  # between the first seeds of two repetitions


def _tuned(
    planner: Planner, identities: Identities, repetition: int, processes: int | None
) -> dict[str, Choice]:
    first_seed = FIRST_SEED + APART * repetition
    choices: dict[str, Choice] = {}
    families = [[replace(x, first_seed=first_seed) for x in y] for y in searches(planner)]
    by_family = [sweeps_of([family], identities) for family in families]
    stored.train([run for sweeps in by_family for x in sweeps for run in x.runs], processes)
    for sweeps in by_family:
        choices |= choices_of(Path.cwd(), planner.scale, sweeps, Choices())
    return choices


def repeated(repetition: int, processes: int | None) -> Iterator[Row]:
    selection = {"scale": "standard", "groups": "exploration", "envs": TASK, "methods": METHODS}
    planner, identities = Planner(params.nearest(), selection), Identities(Path.cwd())
    choices = planner.layers.choices = Choices(
        cells=_tuned(planner, identities, repetition, processes)
    )
    spreads = [planner.spread(TASK, x, from_command_line({"rung": RUNG})) for x in METHODS]
    conditions = [
        PlannedCondition("", "", [config.seeded(APART * repetition) for config in spread], SEEDS)
        for spread in spreads
    ]
    scale = bounds(TASK, spreads[0][0].env)
    for method, areas in zip(METHODS, stored.areas(conditions, identities, processes), strict=True):
        choice = choices.cells[f"{TASK}/{method}"]
        about = {"repetition": repetition, "method": method, "fitted_runs": choice.fitted_runs}
        trials = [("tuning", x.values, x.scores[0]) for x in choice.trials]
        seeds = [
            ("seed", choice.still_standing(choice.replaced, n), x) for n, x in enumerate(areas)
        ]
        for phase, values, area in trials + seeds:
            yield about | {
                "phase": phase,
                "values": json.dumps(values),
                "score": scale.normalise(area),
            }


def _luck(*sides: pd.DataFrame) -> Luck:
    together = len(sides) == 2 and [*sides[0]["values"]] == [*sides[1]["values"]]
    runs = tuple(0 if together else int(side["fitted_runs"].iloc[0]) for side in sides)
    return Luck((True,) * len(sides), runs)


def _scores(side: pd.DataFrame) -> np.ndarray:
    return side[["score"]].to_numpy()


def _means(seeds: pd.DataFrame, alpha: float) -> None:
    """Cochran's Q weighs each mean by its own variance. It is summed over the methods."""
    rows, totals, freedom = [], np.zeros(2), 0
    for method, own in seeds.groupby("method", sort=False):
        row: Row = {"method": method}
        means, variances = [], []
        for repetition, side in own.groupby("repetition"):
            scores = _scores(side)
            luck = list(_luck(side).variances([scores]))
            found = difference(scores[:, 0], 0.0, alpha, luck)
            row[f"repetition {repetition}"] = f"{found.value:.2f} ± {found.high - found.value:.2f}"
            means.append(found.value)
            of_seeds = scores.var(ddof=1) / len(scores)
            variances.append([of_seeds + sum(x.value for x in luck), of_seeds])
        totals += [
            np.dot(weights, (means - np.average(means, weights=weights)) ** 2)
            for weights in 1 / np.transpose(variances)
        ]
        freedom += len(means) - 1
        rows.append(row)
    print_table("Mean normalised area", rows)
    for total, basis in zip(totals, ("their intervals", "the seeds' variance alone"), strict=True):
        chance = stats.chi2.sf(total, freedom)
        print(f"\nBy {basis}, Q = {total:.1f} on {freedom} degrees of freedom, p = {chance:.2f}")


def _verdicts(seeds: pd.DataFrame) -> None:
    claims, rows, opposed = load_claims(Path()), [], 0
    for first, second in PAIRS:
        row: Row = {"claim": f"{first} beats {second}"}
        outcomes = set()
        for repetition, here in seeds.groupby("repetition"):
            sides = [here[here["method"] == method] for method in (first, second)]
            rule = Rule("beats", claims, claims.alpha, luck=_luck(*sides))
            finding = compare(_scores(sides[0]), _scores(sides[1]), rule)
            found = finding.interval
            shown = f"{found.value:.2f} ({found.low:.2f} to {found.high:.2f}), {finding.outcome}"
            row[f"repetition {repetition}"] = shown
            outcomes.add(finding.outcome)
        opposed += SUPPORTED in outcomes and not outcomes.isdisjoint(REFUTED)
        rows.append(row)
    print_table("Each comparison alone, in one stage", rows)
    print(f"\nComparisons with opposed verdicts: {opposed}")


def main(repetitions: list[int], processes: int | None, out: Path) -> None:
    for repetition in repetitions:
        if not out.exists() or repetition not in set(pd.read_csv(out)["repetition"]):
            append(repeated(repetition, processes), out)
    seeds = pd.read_csv(out).query("phase == 'seed'")
    _means(seeds, load_claims(Path()).alpha)
    _verdicts(seeds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repetitions", nargs="*", type=int, default=[0, 1, 2])
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    parser.add_argument("--out", type=Path, default=RECORDS / "repeats.csv")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
