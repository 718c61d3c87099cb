from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import Count, Discount, EnvFacts, EnvOptions, Positive


class MyWayHomeOptions(EnvOptions):
    gamma: Discount = 0.999
    """Discount per tick."""
    width: Annotated[int, Field(ge=1, le=1024)] = 64
    """Image columns, one ray each."""
    height: Annotated[int, Field(ge=1, le=1024)] = 64
    """Image rows."""
    field_of_view: Annotated[float, Field(gt=0, lt=180)] = 60.0
    """Horizontal, in degrees."""
    turn: Annotated[float, Field(gt=0, le=180)] = 15.0
    """Degrees turned in a tick."""
    move: Annotated[float, Field(gt=0, le=0.5)] = 0.15
    """Cells moved in a tick."""
    goal_radius: Positive = 0.35
    """Distance within which the goal is reached."""
    tick_cost: Annotated[float, Field(ge=0)] = 0.0001
    """Subtracted from the reward on every tick."""
    backward: bool = True
    """Offer a fourth action that walks backward."""
    random_heading: bool = False
    """Start facing anywhere, as in ViZDoom, instead of east."""
    colorless: bool = False
    """Paint all walls alike."""
    max_steps: Count = 2100
    """Ticks after which an episode is truncated."""

    def facts(self) -> EnvFacts:
        return EnvFacts(observation_bytes=3 * self.width * self.height)
