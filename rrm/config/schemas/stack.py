from typing import Annotated, Literal

from pydantic import Field

from rrm.config.schemas.base import Options


class StackOptions(Options):
    size: Annotated[int, Field(ge=1, le=100_000)] = 2
    """Slots. In params.yaml and --set, `full` means the length of the T-maze."""
    reader: Literal["mlp", "lstm", "transformer"] = "mlp"
    """The network with which PPO reads the stack."""
