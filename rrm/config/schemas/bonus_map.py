from pydantic import Field

from rrm.config.schemas.base import Options


class BonusMapOptions(Options):
    envs: list[str] = Field(default_factory=list)
    """Tasks on which each method's first seed shows its bonus by place and by time."""
