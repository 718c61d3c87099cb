"""A live class is one that the running process holds, such as a notebook's, and no import finds.

Its name ends in a token, so a class that is defined anew never answers to its forerunner's name.
"""

import pickle
import re
import secrets
from pathlib import Path

from rrm.config.errors import OptionError

FOLDER = Path(".rrm/classes")
_LIVE = re.compile(r"[^:]+:[^@]+@[0-9a-f]{8}")
_classes: dict[str, type] = {}


def is_live(name: str) -> bool:
    return bool(_LIVE.fullmatch(name))


def without_token(name: str) -> str:
    return name.partition("@")[0]


def name_of(found: type) -> str:
    name = next((name for name, known in _classes.items() if known is found), None)
    name = name or f"{found.__module__}:{found.__name__}@{secrets.token_hex(4)}"
    _classes[name] = found
    return name


def path_of(name: str) -> Path:
    """Return the file from which the workflow's jobs load the class."""
    return FOLDER / f"{name.partition('@')[2]}.pickle"


def load(name: str) -> type:
    if name not in _classes:
        if not path_of(name).is_file():
            raise OptionError(
                "name",
                f"{without_token(name)} was a class of another Python process. Define it again, "
                "and give it to `rrm.train`, which returns any run that it already has.",
            )
        _classes[name] = pickle.loads(path_of(name).read_bytes())
    return _classes[name]
