from typing import Annotated, Self

from pydantic import Field, model_validator

from rrm.config.schemas.base import EnvFacts, EnvOptions, Fraction


class ClockOptions(EnvOptions):
    positions: Annotated[int, Field(ge=2, le=100)] = 5
    """Positions on the ring, numbered from 1."""
    horizon: Annotated[int, Field(ge=1, le=1000)] = 30
    """Moves in an episode."""
    modulus: Annotated[int, Field(ge=2, le=1000)] = 61
    """The sum of all observations must be a multiple of this."""
    slip: Fraction = 0.1
    """Chance that a move goes the other way."""

    @model_validator(mode="after")
    def _winnable(self) -> Self:
        largest = 1 + self.horizon * self.positions
        if self.modulus > largest:
            raise ValueError(f"no sum can reach modulus {self.modulus}; use at most {largest}")
        return self

    def facts(self) -> EnvFacts:
        return EnvFacts(observation_bytes=4 * self.positions)
