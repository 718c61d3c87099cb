from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import EnvFacts, EnvOptions


class TMazeOptions(EnvOptions):
    length: Annotated[int, Field(ge=2, le=100_000)] = 16
    """Cells from the cue to the junction, both included."""
    active: bool = False
    """Start one cell past the cue and move freely, instead of being carried forward."""
    continual: bool = False
    """A turn leads back to the start with a new cue, and no episode ends."""
    random_length: bool = False
    """Draw each trial's length from 2 to `length`."""

    def facts(self) -> EnvFacts:
        return EnvFacts(observation_bytes=16, full_stack=self.length)
