"""The interface of a computation."""

import io
import re
from typing import Any, ClassVar

import pandas as pd
from PIL import Image

from rrm.config.errors import UserError
from rrm.config.schemas import base

Outputs = dict[str, pd.DataFrame | Image.Image]  # by the name of the file, without its ending
Columns = dict[str, list[str] | None]  # the texts that each can hold, or None for numbers
_NAME = re.compile(r"[\w-]+")


def numbers(*names: str) -> Columns:
    return dict.fromkeys(names)


class Computation:
    """Subclasses write `compute`."""

    Options: ClassVar[type[base.Options]] = base.Options
    inputs: ClassVar[tuple[str, ...] | None] = None
    """The files and folders that it reads. Unless a user's class says, it is always rerun."""

    def __init__(self, options: Any, subject: dict[str, Any] | None = None) -> None:
        self.options = options
        # Of one that is made for each task, its `env`. Of one for each method, a `run`'s folder.
        self.subject = subject or {}

    def compute(self) -> Outputs:
        raise NotImplementedError

    def tables(self) -> dict[str, Columns]:
        """What `compute` will give. If it is declared, facts are checked before any training."""
        return {}

    def files(self) -> dict[str, bytes]:
        """The outputs, as they are stored."""
        contents = {}
        for stem, output in self.compute().items():
            if isinstance(output, pd.DataFrame) and _NAME.fullmatch(stem):
                contents[f"{stem}.csv"] = output.to_csv(index=False, float_format="%.9g").encode()
            elif isinstance(output, Image.Image) and _NAME.fullmatch(stem):
                output.save(picture := io.BytesIO(), "png")
                contents[f"{stem}.png"] = picture.getvalue()
            else:
                raise UserError(
                    f"{type(self).__name__}.compute: '{stem}' must be a DataFrame or a PIL image, "
                    "under a name of letters, digits, - and _."
                )
        return contents
