from typing import Annotated

from pydantic import Field

from rrm.config.schemas.base import MemoryOptions


class TraceOptions(MemoryOptions):
    decay: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """Share of the old state that each step keeps."""
