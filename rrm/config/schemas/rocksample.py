from typing import Annotated, Self

from pydantic import Field, model_validator

from rrm.config.schemas.base import Count, EnvFacts, EnvOptions, Natural, Positive


class RockSampleOptions(EnvOptions):
    size: Annotated[int, Field(ge=2, le=32)] = 11
    """Side of the grid."""
    rocks: Annotated[int, Field(ge=1, le=16)] = 11
    """Number of rocks."""
    layout_seed: Natural = 0
    """Places the rocks. Every method and training seed gets the same layout."""
    half_efficiency: Positive = 20.0
    """Distance at which a check is right three times in four."""
    max_steps: Count = 1000
    """Ticks after which an episode is truncated."""

    @model_validator(mode="after")
    def _rocks_fit(self) -> Self:
        cells = self.size * (self.size - 1)
        if self.rocks > cells:
            raise ValueError(f"rocks must be at most {cells} on a grid of size {self.size}")
        return self

    def facts(self) -> EnvFacts:
        return EnvFacts(observation_bytes=4 * (2 * self.size + self.rocks))
