from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import Count, Fraction, Options, Positive
from rrm.config.schemas.clock import ClockOptions


class CountsStudyOptions(Options):
    clocks: list[ClockOptions] = Field(
        default=[ClockOptions(horizon=20, modulus=7), ClockOptions()], min_length=1
    )
    """The tasks: section 3's illustration, and the default Clock."""
    scales: list[Positive] = Field(default=[0.001, 0.01, 0.1], min_length=1)
    """Bonus scales. Every kind of count is run, and shown, at each."""
    seeds: Annotated[int, Field(ge=1, le=1000)] = 5
    episodes: Annotated[int, Field(ge=20, le=1_000_000)] = 30_000
    learning_rate: Fraction = 0.3
    epsilon: Fraction = 0.05
    points: Count = 20
    """Points on each curve."""
