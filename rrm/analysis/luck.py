"""Estimates how far other tuning runs would have moved a difference between two methods.

All of a method's seeds share its tuning runs, so more seeds don't shrink this variance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from rrm.analysis.results import Condition, Results
from rrm.analysis.statistics import Variance
from rrm.config.choices import SPREAD, Choice

LEFT_OUT = "the interval leaves out tuning's luck"
# Unlucky tuning runs can agree on a poor setting, which the spread then doesn't show. A fit to N
# runs adds this share of one run's variance over N. `benchmarks.verdicts` needs it to keep `alpha`.
UNSHOWN = 0.75


@dataclass(frozen=True)
class Luck:
    """This says how each side of a comparison was tuned."""

    spread: tuple[bool, ...] = (False, False)  # whether its seeds have several settings
    tuning_runs: tuple[int, ...] = (0, 0)  # behind settings that the other side doesn't share
    left_out: bool = False  # whether a side has only one of the settings that it might have had

    def variances(self, samples: list[np.ndarray]) -> Iterator[Variance]:
        """Yield what tuning adds to the variance of a difference. Samples are [seeds, rungs]."""
        if min(map(len, samples)) < 2:
            return
        signed = [sign * x.mean(1) for sign, x in zip((1, -1), samples, strict=False)]
        if any(self.spread):
            yield between_settings(list(compress(signed, self.spread)))
        for sample, runs in zip(samples, self.tuning_runs, strict=False):
            if runs:
                deviation = sample.std(0, ddof=1).mean()
                yield Variance(float(UNSHOWN * deviation**2 / runs), len(sample) - 1)


def between_settings(samples: list[np.ndarray]) -> Variance:
    """Estimate how the sum of some samples' means varies between the settings of a spread.

    Seed n of each has setting n % `SPREAD`, so in a difference the luck that two methods share
    cancels. The seeds' own noise is taken out, as far as repeated settings show it.
    """
    shared = min(SPREAD, *map(len, samples))
    total, noise = np.zeros(shared), 0.0
    for scores in samples:
        settings = np.arange(len(scores)) % SPREAD
        counts = np.bincount(settings)
        means = np.bincount(settings, scores) / counts
        within = np.sum((scores - means[settings]) ** 2) / max(len(scores) - len(counts), 1)
        total += means[:shared]
        noise += within * np.mean(1 / counts[:shared])
    return Variance(max(float(np.var(total, ddof=1) - noise), 0.0), shared - 1)


def _is_spread(ladder: list[Condition]) -> bool:
    by_rung = ([run.config.seeded(0) for run in condition.runs] for condition in ladder)
    return any(config != configs[0] for configs in by_rung for config in configs)


def _hides_its_luck(choice: Choice | None, is_spread: bool) -> bool:
    """Halving gave one setting. So do runs from before their method's latest tuning."""
    if choice is None or is_spread:
        return False
    return not choice.spread or any(values != choice.spread[0] for values in choice.spread)


def luck_of(results: Results, *ladders: list[Condition]) -> Luck:
    """Each of two ladders holds one method's conditions. A side that is a number has none."""
    choices = [results.choice_of(ladder[0]) if ladder else None for ladder in ladders]
    spread = tuple(map(_is_spread, ladders))
    hiding = list(map(_hides_its_luck, choices, spread))
    ours, theirs = (choice.spread if choice else [] for choice in choices)
    tuning_runs = tuple(
        choice.fitted_runs if choice and not hides and ours != theirs else 0
        for choice, hides in zip(choices, hiding, strict=True)
    )
    return Luck(spread, tuning_runs, any(hiding))
