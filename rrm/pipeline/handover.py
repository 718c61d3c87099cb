"""Stores what Python has given to a comparison, for the workflow's processes to load."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from rrm.config import live
from rrm.config.errors import UserError
from rrm.config.imports import INSTALLED
from rrm.config.params import Entries
from rrm.records import files
from rrm.records.hashing import digest
from rrm.records.work import STATE


def _own_modules(found: type) -> Iterator[ModuleType]:
    """Yield those in the working directory or beside the class. Their files may have changed."""
    home = getattr(sys.modules.get(found.__module__), "__file__", None)
    folders = [Path.cwd(), *([Path(home).parent] if home else [])]
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not file or file.startswith(INSTALLED) or module.__name__.partition(".")[0] == "rrm":
            continue
        if module.__name__ in sys.modules and any(map(Path(file).is_relative_to, folders)):
            yield module


def _save_class(name: str) -> None:
    """The file has the code and the variables that the class uses now."""
    found = live.load(name)
    with ExitStack() as undo:
        for module in _own_modules(found):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            files.write_bytes(live.path_of(name), cloudpickle.dumps(found))
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(
                f"{found.__name__} can't be sent to the processes that train it: {error}. "
                "Keep such an object out of the class, and of the variables that it reads."
            ) from error


def _live_names(written: Any) -> Iterator[str]:
    if isinstance(written, dict | list):
        for value in written.values() if isinstance(written, dict) else written:
            yield from _live_names(value)
    elif isinstance(written, str) and live.is_live(written):
        yield written


def hand_over(entries: Entries) -> Path:
    """Save the entries and their live classes, and return the entries' file."""
    for name in _live_names(entries):
        _save_class(name)
    path = STATE / "entries" / f"{digest(entries)}.json"
    files.write_json(path, entries)
    return path
