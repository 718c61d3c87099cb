"""Simulates stages of 5 to 40 seeds, without tuning: `python -m benchmarks.stages`.

For pairs of made-up methods it counts wrong verdicts, right ones, and the seeds that they took.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.timing import Row, print_table
from benchmarks.verdicts import wrong_outcomes
from rrm.analysis.rules import UNDECIDED, Rule, compare
from rrm.config.claims import Claims, Relation

STAGES, RULES = (5, 10, 20, 40), Claims()
Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]


def normal(mean: float, deviation: float = 0.1) -> Draw:
    return lambda random, shape: random.normal(mean, deviation, shape)


def two_peaked(solved: float, noise: float = 0.02) -> Draw:
    """A run scores about 1 if it solves the task, and otherwise about 0."""
    return lambda random, shape: (random.random(shape) < solved) + random.normal(0, noise, shape)


@dataclass(frozen=True)
class Pair:
    first: Draw
    second: Draw
    gap: float  # of their true means


PAIRS = {
    "equal, normal": Pair(normal(0.5), normal(0.5), 0),
    "equal, two-peaked": Pair(two_peaked(0.5), two_peaked(0.5), 0),
    "equal, all solved": Pair(two_peaked(1), two_peaked(1), 0),
    "gap 0.1, normal": Pair(normal(0.6), normal(0.5), 0.1),
    "gap 0.1, normal and wide": Pair(normal(0.6, 0.3), normal(0.5, 0.3), 0.1),
    "gap 0.1, two-peaked": Pair(two_peaked(0.6), two_peaked(0.5), 0.1),
    "100% against 90% solved": Pair(two_peaked(1), two_peaked(0.9), 0.1),
    "100% against 90%, no noise": Pair(two_peaked(1, 0), two_peaked(0.9, 0), 0.1),
    "gap 0.2, normal": Pair(normal(0.7), normal(0.5), 0.2),
    "80% against 50% solved": Pair(two_peaked(0.8), two_peaked(0.5), 0.3),
    "90% against 10% solved": Pair(two_peaked(0.9), two_peaked(0.1), 0.8),
}


def simulate(
    pair: Pair, relation: Relation, rungs: int, family: int, trials: int
) -> dict[str, float]:
    random, shape = np.random.default_rng(0), (STAGES[-1], rungs)
    samples = ((pair.first(random, shape), pair.second(random, shape)) for _ in range(trials))
    rule = Rule(relation, RULES, RULES.alpha, family, STAGES)
    found = [compare(*both, rule) for both in samples]
    wrong = np.mean([finding.outcome in wrong_outcomes(relation, pair.gap) for finding in found])
    decided = np.mean([finding.outcome not in UNDECIDED for finding in found])
    seeds = np.mean([finding.seeds for finding in found])
    return {"wrong": float(wrong), "right": float(decided - wrong), "seeds": float(seeds)}


def main(trials: int = 2000) -> None:
    rows: list[Row] = []
    relations: tuple[Relation, ...] = ("beats", "matches")
    for name, pair in PAIRS.items():
        # A claim of one comparison has the narrowest intervals, and so errs most.
        alone = [
            simulate(pair, x, rungs, 1, trials)["wrong"] for x in relations for rungs in (1, 3)
        ]
        row: Row = {"methods": name, "wrong, at most": f"{max(alone):.1%}"}
        for relation in relations:
            found = simulate(pair, relation, 3, 2, trials)
            row[f"{relation}: decided (mean seeds)"] = (
                f"{found['right']:.0%} ({found['seeds']:.0f})"
            )
        rows.append(row)
    print_table("The sequential rule", rows)


if __name__ == "__main__":
    main()
