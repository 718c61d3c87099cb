from rrm.config.schemas.base import MemoryOptions, Positive


class TRUOptions(MemoryOptions):
    gain: Positive = 1.0
    """Scales each input's pull on the state. Smaller remembers longer; the paper's is 1."""
