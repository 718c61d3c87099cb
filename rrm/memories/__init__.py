"""A random recurrent memory is a fixed function of an episode's history."""

from rrm.memories.tru import tru_step

__all__ = ["tru_step"]
