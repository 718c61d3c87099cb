"""Exact solution of Clock, by dynamic programming over (time, position, remainder)."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class ClockSolution:
    random_success: float
    optimal_success: float
    discount: float  # turns a success rate into a discounted return
    policy: np.ndarray  # [horizon, positions, modulus] best actions
    reachable_states: int


def solve(options: Any) -> ClockSolution:
    """Solve the Clock that has these `ClockOptions`."""
    position, remainder = np.indices((options.positions, options.modulus))
    arrivals = []
    for move in (1, -1):
        moved = (position + move) % options.positions
        arrivals.append((moved, (remainder + moved + 1) % options.modulus))

    best = random = (remainder == 0).astype(float)
    policy = []
    for _ in range(options.horizon):
        landed = np.stack([best[arrival] for arrival in arrivals])
        values = (1 - options.slip) * landed + options.slip * landed[::-1]
        best = values.max(0)
        policy.append(values.argmax(0))
        random = (random[arrivals[0]] + random[arrivals[1]]) / 2

    reached = (position == 0) & (remainder == 1)
    reachable = 1
    for _ in range(options.horizon):
        before, reached = reached, np.zeros_like(reached)
        for moved, summed in arrivals:
            reached[moved[before], summed[before]] = True
        reachable += int(reached.sum())

    return ClockSolution(
        random_success=float(random[0, 1]),
        optimal_success=float(best[0, 1]),
        discount=options.gamma ** (options.horizon - 1),
        policy=np.stack(policy[::-1]),
        reachable_states=reachable,
    )
