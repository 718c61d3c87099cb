from typing import Literal

from rrm.config.schemas.base import BonusOptions, Count


class CountsOptions(BonusOptions):
    over: Literal["states", "observations", "trajectories"] = "states"
    """What is counted. Hidden states make this the oracle control."""
    table: Count = 2**20
    """Counters that observations and trajectories are hashed into."""
