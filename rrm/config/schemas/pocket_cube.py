from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import Count, EnvFacts, EnvOptions


class PocketCubeOptions(EnvOptions):
    scramble: Annotated[int, Field(ge=1, le=1000)] = 5
    """Random quarter turns applied to the solved cube."""
    max_steps: Count = 100
    """Ticks after which an episode is truncated."""

    def facts(self) -> EnvFacts:
        return EnvFacts(hidden_state=False, observation_bytes=96)
