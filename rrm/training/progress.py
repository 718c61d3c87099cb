"""The host's share of a run's state: the sums behind its curve.

An episode counts at the point where it began. Counted where it ended, it would make the points
between two time-outs hold only successes, since all environments start together.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rrm.records.run import FIRST_REWARD, SCORES, Curve
from rrm.training.sums import BEGUN, CARRIED, PER_EPISODE, means

Sums = dict[str, float]


@dataclass
class Progress:
    """Plain data, so that a checkpoint stores it as JSON."""

    iteration: int = 0
    points: list[dict[str, Any]] = field(default_factory=list)
    pending: Sums = field(default_factory=dict)  # toward the next point
    diverged: bool = False
    began_in: list[int] = field(default_factory=list)  # the point of each latest episode

    def add(self, sums: dict[str, Any]) -> None:
        """Take over what `Tally.add` has summed on the device."""
        books = [*(point["sums"] for point in self.points), self.pending]
        now, began_in = len(self.points), self.began_in or [0] * len(sums[BEGUN])
        for name, value in sorted(sums.items()):
            if name.startswith(CARRIED):
                column = name.removeprefix(CARRIED)
                entries = [(began_in[env], value[env]) for env in np.flatnonzero(value)]
            else:
                column, entries = name, [(now, np.sum(value))]
            for point, amount in entries:
                books[point][column] = books[point].get(column, 0.0) + float(amount)
        self.began_in = np.where(sums[BEGUN] > 0, now, began_in).tolist()

    def close_point(self, step: int, counts: dict[str, int]) -> None:
        self.points.append({"step": step, "sums": self.pending, "counts": counts})
        self.pending = {}

    def _settled(self) -> int:
        """The points before the oldest unfinished episode. Later ones have only their short
        episodes so far. At most a quarter are given up, since an episode may never end."""
        sums = (point["sums"] for point in self.points)
        unfinished = (index for index, x in enumerate(sums) if x["episodes"] < x[BEGUN])
        return max(next(unfinished, len(self.points)), math.ceil(0.75 * len(self.points)))

    def curve(self) -> Curve:
        settled = self._settled()
        return [
            {"step": point["step"]}
            | means(point["sums"] | ({} if index < settled else {"episodes": 0}))
            | point["counts"]
            for index, point in enumerate(self.points)
        ]

    def _pooled(self, points: slice) -> Sums:
        sums: Counter[str] = Counter()
        for point in self.points[points]:
            sums.update(point["sums"])
        return dict(sums)

    def final(self) -> dict[str, float]:
        """Means over the last tenth of training, or of the part before a divergence."""
        if not self.points:
            return dict.fromkeys(SCORES, math.nan)
        tenth, settled, last = math.ceil(len(self.points) / 10), self._settled(), self.points[-1]
        ended = self._pooled(slice(settled - tenth, settled))
        episodes = {name: ended[name] for name in ("episodes", *PER_EPISODE) if name in ended}
        waited = self._pooled(slice(None))["unrewarded"]
        first = {FIRST_REWARD: waited if waited < last["step"] else math.nan}
        return means(self._pooled(slice(-tenth, None)) | episodes) | last["counts"] | first
