"""Chooses settings from a smooth fit to many noisy runs, so that no single run decides.

The fit is a sum of one term for each option: a parabola in a range, or a level for each value of a
list. Runs of different methods or places form blocks, each with a level of its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rrm.config.choices import SPREAD

# Where in a range a choice may lie, the middle first since it wins a tie. A parabola that rises to
# an edge has no runs beyond it, which would show a cliff there.
INSIDE = np.array(sorted(np.linspace(0.1, 0.9, 33), key=lambda position: abs(position - 0.5)))
# The ridge pulls each term towards its prior, as firmly as this many runs would.
SLOPE_RUNS, BEND_RUNS = 10.0, 20.0
# A range is set around its good values, so the prior is a low hill. Its unit is the scores' spread.
HILL = -0.25
# A valley's top would jump from edge to edge with the noise, so every parabola bends down.
LEAST_BEND = -0.1
OWN_CHOICE = 0.01  # the p below which a method's runs ask for a choice of their own


@dataclass(frozen=True)
class Runs:
    levels: list[int]  # for each option, the values of its list, or 0 for a range
    positions: np.ndarray  # [runs, options]
    scores: np.ndarray
    methods: np.ndarray
    places: np.ndarray

    def of(self, methods: list[str]) -> "Runs":
        kept = np.isin(self.methods, methods)
        columns = (self.positions, self.scores, self.methods, self.places)
        return Runs(self.levels, *(column[kept] for column in columns))

    @property
    def blocks(self) -> np.ndarray:
        """This has a column for each method and place, which marks its runs."""
        names = np.char.add(np.char.add(self.methods, "/"), self.places.astype(str))
        return (names[:, None] == np.unique(names)).astype(float)

    @property
    def terms(self) -> np.ndarray:
        return np.hstack(list(map(_terms, self.levels, self.positions.T)))


def _terms(levels: int, positions: np.ndarray) -> np.ndarray:
    """Return one option's columns. Over evenly spread runs, each has a mean square of 1."""
    if levels:
        return np.eye(levels)[(positions * levels).astype(int)] * levels**0.5
    centred = 2 * positions - 1
    return np.stack([3**0.5 * centred, 5**0.5 * (3 * centred**2 - 1) / 2], 1)


def _residuals(columns: np.ndarray, scores: np.ndarray) -> tuple[float, int]:
    """Return the sum of squares that least squares leaves, and its degrees of freedom."""
    solution, _, rank, _ = np.linalg.lstsq(columns, scores)
    return float(np.sum((scores - columns @ solution) ** 2)), len(scores) - int(rank)


def _tops(runs: Runs, weights: np.ndarray) -> np.ndarray:
    """Return the best position of each option, [fits, options], for weights [fits, runs]."""
    blocks = runs.blocks
    squares, freedom = _residuals(blocks, runs.scores)
    deviation = (squares / max(freedom, 1)) ** 0.5
    scores = runs.scores / deviation if deviation > 1e-12 else np.zeros(len(runs.scores))

    firmness = [[SLOPE_RUNS] * n if n else [SLOPE_RUNS, BEND_RUNS] for n in runs.levels]
    priors = [[0.0] * n if n else [0.0, HILL] for n in runs.levels]
    free = np.zeros(blocks.shape[1])
    ridge, prior = np.concatenate([*firmness, free]), np.concatenate([*priors, free])
    columns = np.hstack([runs.terms, blocks])
    weighted = columns.T * weights[:, None, :]
    targets = weighted @ scores + ridge * prior
    fits = np.linalg.solve(weighted @ columns + np.diag(ridge), targets[..., None])[..., 0]

    tops = []
    by_option = np.split(fits, np.cumsum(list(map(len, priors))), axis=1)
    for levels, coefficients in zip(runs.levels, by_option, strict=False):
        allowed = (np.arange(levels) + 0.5) / levels if levels else INSIDE
        most = np.inf if levels else np.array([np.inf, LEAST_BEND])
        heights = np.round(np.minimum(coefficients, most) @ _terms(levels, allowed).T, 9)
        tops.append(allowed[heights.argmax(1)])
    return np.stack(tops, 1)


def choose(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Return the top of the fit, and the tops of `SPREAD` fits that other runs might have given.

    Each of those weighs the runs at random, which is Rubin's (1981) Bayesian bootstrap.
    """
    weights = np.random.default_rng(0).exponential(size=(SPREAD, len(runs.scores)))
    weights = np.vstack([np.ones(len(runs.scores)), weights])
    tops = _tops(runs, weights / weights.mean(1, keepdims=True))
    return tops[0], tops[1:]


def _chance_of_sharing(runs: Runs, method: str) -> float:
    """Return the p of the F test that a method's runs follow the same fit as the others'."""
    shared = np.hstack([runs.terms, runs.blocks])
    own = runs.terms * (runs.methods == method)[:, None]
    before, freedom_before = _residuals(shared, runs.scores)
    after, freedom = _residuals(np.hstack([shared, own]), runs.scores)
    gained = freedom_before - freedom
    if not (freedom and gained) or np.isclose(before, after, atol=1e-20):
        return 1.0
    return float(special.betainc(freedom / 2, gained / 2, min(after / before, 1)))


def tuned_together(runs: Runs) -> list[str]:
    """Return the methods that share a choice: all but those whose runs clearly ask for another."""
    methods = list(dict.fromkeys(runs.methods.tolist()))
    while len(methods) > 1:
        chances = [_chance_of_sharing(runs.of(methods), method) for method in methods]
        if min(chances) >= OWN_CHOICE:
            break
        del methods[int(np.argmin(chances))]
    return methods
