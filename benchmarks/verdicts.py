"""Simulates the whole procedure: `python -m benchmarks.verdicts`.

Each trial tunes two made-up methods anew, spreads their seeds over the choices, and judges them in
stages. A method's true score is its mean over all trials. The tables count the verdicts that say
something false of the true gap, and those that decide rightly.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from benchmarks.timing import Row, print_table
from rrm.analysis import surface
from rrm.analysis.luck import Luck
from rrm.analysis.rules import CONTRADICTED, NO_EFFECT, SUPPORTED, UNDECIDED, Rule, compare
from rrm.config.choices import SPREAD
from rrm.config.claims import Claims, Relation
from rrm.planning.sampling import positions

STAGES, CLAIMS, OPTIONS = (20, 40), Claims(), 3
Surface = Callable[[np.ndarray], np.ndarray]  # a mean score, from positions [..., options]
Noise = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def _bell(position: np.ndarray, top: float, width: float) -> np.ndarray:
    return np.exp(-(((position - top) / width) ** 2) / 2)


# The options stand for the entropy, the bonus's scale and its step size. `plateau` follows 192 runs
# of RND on My Way Home's rung 1: a mean of 0.24, rising to about 0.45 where the last two are large.
SURFACES: dict[str, Surface] = {
    "plateau": lambda x: 0.12 + 0.36 * expit(9 * x[..., 1] - 4.5) * expit(10 * x[..., 2] - 3.5),
    "hill": lambda x: 0.1 + 0.5 * _bell(x[..., 1], 0.6, 0.25) * _bell(x[..., 0], 0.55, 0.35),
    "cliff": lambda x: 0.05 + 0.5 * expit(12 * x[..., 1] - 6) * expit(21 - 25 * x[..., 0]),
    "ridge": lambda x: 0.15 + 0.4 * _bell(x[..., 1], 0.3, 0.12),
    "flat": lambda x: np.full(x.shape[:-1], 0.4),
}


def normal(random: np.random.Generator, means: np.ndarray) -> np.ndarray:
    return random.normal(means, 0.18)


def two_peaked(random: np.random.Generator, means: np.ndarray) -> np.ndarray:
    """A run scores about 0.9 if it solves the task, and otherwise about 0."""
    return 0.9 * (random.random(means.shape) < means / 0.9) + random.normal(0, 0.03, means.shape)


def tuned(
    random: np.random.Generator, shape: Surface, noise: Noise, methods: int, trials: int
) -> list[np.ndarray]:
    """Tune siblings together, and return each one's mean score at each of its settings."""
    names = [str(number) for number in range(methods)]
    tried = np.vstack([positions(OPTIONS, trials, random.random()) for _ in names])
    scores, places = noise(random, shape(tried)), np.zeros(len(tried), int)
    runs = surface.Runs([0] * OPTIONS, tried, scores, np.repeat(names, trials), places)
    sharing = surface.tuned_together(runs)
    return [shape(surface.choose(runs.of(sharing if x in sharing else [x]))[1]) for x in names]


@dataclass(frozen=True)
class Case:
    shape: Surface
    noise: Noise
    siblings: bool
    trials: int = 24  # of tuning, for each method

    @property
    def luck(self) -> Luck:
        return Luck((True, True), (0, 0) if self.siblings else (self.trials,) * 2)

    def means(self, count: int) -> np.ndarray:
        """Return [count, 2 methods, settings]. Both have one surface, so their true gap is 0."""
        random, about = np.random.default_rng(0), (self.shape, self.noise)
        if self.siblings:
            return np.array([tuned(random, *about, 3, self.trials)[:2] for _ in range(count)])
        each = [tuned(random, *about, 1, self.trials) for _ in range(2 * count)]
        return np.reshape(each, (count, 2, SPREAD))


def wrong_outcomes(relation: Relation, gap: float) -> set[str]:
    """Return the verdicts that say something false of a gap that is not negative."""
    small = gap < CLAIMS.margin
    if relation == "matches":
        return {CONTRADICTED} if small else {SUPPORTED}
    return {CONTRADICTED} | ({SUPPORTED} if gap == 0 else set() if small else {NO_EFFECT})


def judged(means: np.ndarray, noise: Noise, gap: float, rungs: int, rule: Rule) -> Row:
    """Give the first method a lead of `gap`. Every rung has the luck of the one that was tuned."""
    random, settings = np.random.default_rng(1), np.arange(STAGES[-1]) % SPREAD
    scores = noise(random, np.repeat(means[:, :, settings, None], rungs, -1))
    outcomes = [compare(first + gap, second, rule).outcome for first, second in scores]
    wrong = np.isin(outcomes, list(wrong_outcomes(rule.relation, gap)))
    return {"wrong": wrong.mean(), "right": np.mean(~wrong & ~np.isin(outcomes, UNDECIDED))}


def rule_for(relation: Relation, luck: Luck, family: int = 1) -> Rule:
    return Rule(relation, CLAIMS, CLAIMS.alpha, family, STAGES, luck=luck)


def most_wrong(means: np.ndarray, noise: Noise, luck: Luck) -> float:
    """A claim of one comparison has the narrowest intervals, and errs most at these gaps."""
    hardest: list[tuple[Relation, float]] = [("beats", 0), ("beats", 0.1), ("matches", 0.1)]
    return max(
        judged(means, noise, gap, rungs, rule_for(x, luck))["wrong"]
        for x, gap in hardest
        for rungs in (1, 3)
    )


def _row(case: Case, count: int) -> Row:
    means = case.means(count)
    row: Row = {
        "score": f"{means.mean():.2f}",
        "wrong": f"{most_wrong(means, case.noise, case.luck):.1%}",
        "without luck": f"{most_wrong(means, case.noise, Luck()):.1%}",
    }
    powers: list[tuple[Relation, float]] = [("matches", 0), *(("beats", x / 10) for x in (1, 2, 3))]
    for relation, gap in powers:
        right = judged(means, case.noise, gap, 3, rule_for(relation, case.luck, family=2))["right"]
        row[f"{relation}, {gap:g}"] = f"{right:.0%}"
    return row


def main(count: int, trials: int) -> None:
    for siblings in (False, True):
        rows = [
            {"surface": name, "noise": noise.__name__.replace("_", "-")}
            | _row(Case(shape, noise, siblings, trials), count)
            for name, shape in SURFACES.items()
            for noise in (normal, two_peaked)
        ]
        print_table("Siblings, tuned together" if siblings else "Methods tuned apart", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="simulations for each figure")
    parser.add_argument("--trials", type=int, default=24, help="tuning runs for each method")
    main(**vars(parser.parse_args()))
