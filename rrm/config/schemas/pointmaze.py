from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rrm.config.schemas.base import Count, EnvFacts, EnvOptions, Positive


class PointMazeOptions(EnvOptions):
    layout: Literal["u", "medium", "large"] = "large"
    """One of D4RL's mazes."""
    pixels: Annotated[int, Field(ge=2, le=256)] = 10
    """Side of the image."""
    view: Positive = 3.0
    """Cells that the image spans."""
    radius: Annotated[float, Field(gt=0, le=0.25)] = 0.1
    """Radius of the ball."""
    acceleration: Positive = 100.0
    """Acceleration at an action of 1."""
    dt: Positive = 0.01
    """Duration of a tick."""
    max_speed: Positive = 5.0
    """Speed limit along each axis."""
    jitter: Annotated[float, Field(ge=0, le=0.25)] = 0.25
    """Largest offset of the start and the goal from their cells' centres."""
    goal_radius: Positive = 0.45
    """Distance within which the goal is reached."""
    max_steps: Count = 1000
    """Ticks after which an episode is truncated."""

    @model_validator(mode="after")
    def _cannot_jump_walls(self) -> Self:
        if self.max_speed * self.dt > 0.5:
            raise ValueError("max_speed × dt must be at most 0.5, or the ball could jump a wall")
        return self

    def facts(self) -> EnvFacts:
        return EnvFacts(discrete=False, observation_bytes=3 * self.pixels**2)
