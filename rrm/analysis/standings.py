"""A standing sums up one condition over all of its seeds, to rank it among its rivals."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from rrm.analysis.comparability import unlike_tasks
from rrm.analysis.curves import across_seeds
from rrm.analysis.luck import luck_of
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import by_seed
from rrm.analysis.statistics import difference, estimate
from rrm.config.registry import BUILT_IN

CURVES = ("discounted_return", "return", "reward_per_step", "episode_coverage", "coverage", "bonus")


@dataclass(frozen=True)
class Standing:
    results: Results
    condition: Condition
    agent: str  # whose methods it is ranked among

    @property
    def ranking(self) -> str:
        """This is the same for conditions that may be set against each other."""
        condition, run = self.condition, self.condition.runs[0]
        task = f"task {(run.task_digest or 'unknown')[:6]}"
        panel = "" if condition.group == "exploration" else condition.panel
        parts = [condition.setting, self.agent, panel, f"{condition.config.steps:,} steps", task]
        return ", ".join(filter(None, parts))

    def _by_seed(self, column: str) -> pd.Series:
        return by_seed(self.results, self.condition, column)

    def scores(self) -> dict[str, float]:
        """A score is NaN unless every seed has one. Its interval includes tuning's luck."""
        areas = self._by_seed("normalised_area").to_numpy()
        luck = luck_of(self.results, [self.condition], []).variances([areas[:, None]])
        found = difference(areas, 0.0, self.results.claims.alpha, luck)
        final = self._by_seed("normalised_final").mean(skipna=False)
        interval = {"score_low": found.low, "score_high": found.high}
        return {"score": found.value, **interval, "final_score": final}

    def curves(self) -> Iterator[tuple[str, float, int]]:
        """Yield the name, mean and step of each point that every seed has."""
        runs = self.condition.runs
        logged = [name for row in runs[0].curve()[:1] for name in row if name.startswith("bonus/")]
        for metric in (*CURVES, *logged):
            seeds = across_seeds(runs, metric).dropna(axis=1)
            found = estimate(seeds)
            lines = {metric: found.mean}
            if metric == CURVES[0]:
                lines[f"{metric}_low"] = found.mean - found.half_width
                lines[f"{metric}_high"] = found.mean + found.half_width
            for name, values in lines.items():
                yield from ((name, x, int(step)) for step, x in zip(seeds, values, strict=True))


def standings(results: Results, conditions: list[Condition]) -> Iterator[Standing]:
    """Yield those of the conditions that have all their seeds.

    An agent of the user's is ranked among the first methods on its task, which it is compared with.
    """
    for condition in conditions:
        if len(condition.runs) == condition.planned and not unlike_tasks([condition]):
            first = next(x for x in results.conditions if x.setting == condition.setting)
            agent = condition.agent if condition.agent in BUILT_IN["agent"] else first.agent
            yield Standing(results, condition, agent)
