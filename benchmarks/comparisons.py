"""Simulates `rrm compare`, run again with ever more seeds: `python -m benchmarks.comparisons`.

Each trial tunes a plain agent and seven other baselines anew, and gives each 20 seeds. All have one
surface, so the best of them is only the luckiest. A trial is wrong if either primary comparison
says something false at any stage up to 160 seeds.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.timing import Row, print_table
from benchmarks.verdicts import CLAIMS, SURFACES, Noise, normal, tuned, two_peaked, wrong_outcomes
from rrm.analysis.luck import Luck
from rrm.analysis.pairwise import by_stage
from rrm.analysis.rules import SUPPORTED, Rule
from rrm.config.choices import SPREAD

BASELINES, PUBLISHED_SEEDS, MOST_SEEDS, TRIALS = 8, 20, 160, 24


def tunings(surface: str, noise: Noise, count: int) -> np.ndarray:
    """Return the mean score at each setting of many tunings, [count, settings]."""
    random = np.random.default_rng(0)
    return np.array([tuned(random, SURFACES[surface], noise, 1, TRIALS)[0] for _ in range(count)])


def simulated(
    pool: np.ndarray, noise: Noise, gap: float, rungs: int, is_tuned: bool, count: int
) -> Row:
    """The method leads every baseline by `gap`. Untuned, it has their mean over all tunings."""
    random = np.random.default_rng(1)

    def seeds_of(means: np.ndarray, seeds: int) -> np.ndarray:
        return noise(random, np.repeat(means[np.arange(seeds) % SPREAD, None], rungs, 1))

    luck = Luck((is_tuned, True), (TRIALS if is_tuned else 0, TRIALS))
    rule = Rule("beats", CLAIMS, CLAIMS.alpha / 2, luck=luck)
    wrong = found = 0
    for _ in range(count):
        own, *others = random.choice(pool, 1 + BASELINES, replace=False)
        ours = seeds_of(own if is_tuned else np.full(SPREAD, pool.mean()), MOST_SEEDS) + gap
        plain, *real = (seeds_of(means, PUBLISHED_SEEDS) for means in others)
        against_plain = by_stage(ours, plain, rule)
        against_best = by_stage(ours, max(real, key=np.mean), replace(rule, family=len(real)))
        said = {x.outcome for x in (*against_plain.values(), *against_best.values())}
        wrong += not wrong_outcomes("beats", gap).isdisjoint(said)
        found += any(x.outcome == SUPPORTED for seeds, x in against_plain.items() if seeds <= 20)
    return {"wrong": wrong / count, "found": found / count}


def main(count: int) -> None:
    rows = []
    for noise in (normal, two_peaked):
        pools = {name: tunings(name, noise, 400) for name in SURFACES}
        for is_tuned in (False, True):
            wrong = max(
                simulated(pool, noise, gap, rungs, is_tuned, count)["wrong"]
                for pool in pools.values()
                for gap in (0, CLAIMS.margin)
                for rungs in (1, 3)
            )
            row: Row = {"noise": noise.__name__, "tuned": is_tuned, "most wrong": f"{wrong:.1%}"}
            for rungs, gap in ((1, 0.3), (1, 0.5), (3, 0.2), (3, 0.3)):
                found = simulated(pools["plateau"], noise, gap, rungs, is_tuned, count)["found"]
                row[f"rungs {rungs}, gap {gap}"] = f"{found:.0%}"
            rows.append(row)
    print_table("Wrong verdicts, and “better” than the plain agent within 20 seeds", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=600, help="simulations for each figure")
    main(**vars(parser.parse_args()))
