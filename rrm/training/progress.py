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
from rrm.training.logged import means_with_logged
from rrm.training.sums import BEGUN, CARRIED, PER_EPISODE

Sums = dict[str, float]


@dataclass(frozen=True)
class Flush:
    """This is what `Tally.add` has summed on the device for one run, as Python's own numbers."""

    totals: Sums
    carried: dict[str, list[float]]  # by environment, of episodes that began before the last flush
    began: list[bool]  # whether each environment has begun an episode since


def flushes(lanes: dict[str, np.ndarray]) -> list[Flush]:
    """Convert the sums of all lanes at once, since NumPy is slow at one lane's few numbers."""
    totals, carried = {}, {}
    for name, sums in sorted(lanes.items()):
        if name.startswith(CARRIED):
            carried[name.removeprefix(CARRIED)] = sums.tolist()
        else:
            totals[name] = sums.reshape(len(sums), -1).sum(1).tolist()
    return [
        Flush(
            {name: sums[lane] for name, sums in totals.items()},
            {name: sums[lane] for name, sums in carried.items()},
            began,
        )
        for lane, began in enumerate((lanes[BEGUN] > 0).tolist())
    ]


@dataclass
class Progress:
    """Plain data, so that a checkpoint stores it as JSON."""

    iteration: int = 0
    points: list[dict[str, Any]] = field(default_factory=list)
    pending: Sums = field(default_factory=dict)  # toward the next point
    diverged: bool = False
    began_in: list[int] = field(default_factory=list)  # the point of each latest episode

    def add(self, flush: Flush) -> None:
        now, began_in = len(self.points), self.began_in or [0] * len(flush.began)
        for column, amounts in flush.carried.items():
            for point, amount in zip(began_in, amounts, strict=True):
                if amount:
                    sums = self.pending if point == now else self.points[point]["sums"]
                    sums[column] = sums.get(column, 0.0) + amount
        for column, amount in flush.totals.items():
            self.pending[column] = self.pending.get(column, 0.0) + amount
        self.began_in = [now if new else x for new, x in zip(flush.began, began_in, strict=True)]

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
            | means_with_logged(point["sums"] | ({} if index < settled else {"episodes": 0}))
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
        return (
            means_with_logged(self._pooled(slice(-tenth, None)) | episodes) | last["counts"] | first
        )
