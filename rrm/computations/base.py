"""The interface of a computation."""

from typing import Any, ClassVar

import pandas as pd
from PIL import Image

from rrm.config.schemas import base

Outputs = dict[str, pd.DataFrame | Image.Image]  # by the name of the file, without its ending


class Computation:
    """Subclasses write `compute`."""

    Options: ClassVar[type[base.Options]] = base.Options

    def __init__(self, options: Any, subject: dict[str, Any] | None = None) -> None:
        self.options = options
        # Of one that is made for each task, its `env`. Of one for each method, a `run`'s folder.
        self.subject = subject or {}

    def compute(self) -> Outputs:
        raise NotImplementedError
