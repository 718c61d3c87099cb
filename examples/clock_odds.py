"""A computation of your own. In params.yaml, under a scale:

computations:
  clock-odds: {name: examples.clock_odds:ClockOdds, horizons: [10, 20, 30]}
"""

import pandas as pd
from pydantic import Field

from rrm.computations.base import Computation, Outputs
from rrm.config.schemas.base import Count, Options
from rrm.envs.clock import ClockOptions
from rrm.envs.clock_solver import solve


class OddsOptions(Options):
    horizons: list[Count] = Field(default=[10, 20, 30], min_length=1)
    """Each gets a Clock whose modulus is twice the horizon, plus one."""


class ClockOdds(Computation):
    """How often a random policy wins on longer and longer Clocks, and how often the best does."""

    Options = OddsOptions
    inputs = ()  # it reads no file, so its result stands until its code or options change

    def compute(self) -> Outputs:
        rows = []
        for horizon in self.options.horizons:
            exact = solve(ClockOptions(horizon=horizon, modulus=2 * horizon + 1))
            rows.append((horizon, exact.random_success, exact.optimal_success))
        return {"odds": pd.DataFrame(rows, columns=["horizon", "random", "optimal"])}
