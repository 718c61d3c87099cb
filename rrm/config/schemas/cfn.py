from typing import Annotated, Literal

from pydantic import Field

from rrm.config.schemas.base import Count, LearnedBonusOptions


class CFNOptions(LearnedBonusOptions):
    flips: Annotated[int, Field(ge=1, le=1024)] = 20
    """Coins flipped on each visit."""
    memory_as: Literal["prior", "input"] = "prior"
    """Whether the frozen memory is the random prior, or the input of a plain MLP CFN."""
    prioritised: bool = False
    """Replay rarely sampled and novel visits more often."""
    capacity: Count = 200_000
    """Visits in the bonus's own buffer, which it keeps under PPO or when prioritised."""
    batch: Count = 32
    """Windows drawn from that buffer per update."""
