"""Tasks are gymnax environments. This package holds them, and the wrappers around them."""

from rrm.envs.quick_import import import_gymnax

import_gymnax()

from rrm.envs.factory import make  # noqa: E402
from rrm.envs.single_done import SingleDone  # noqa: E402
from rrm.envs.stacking import AdaptiveStack, FrameStack  # noqa: E402

__all__ = ["AdaptiveStack", "FrameStack", "SingleDone", "make"]
