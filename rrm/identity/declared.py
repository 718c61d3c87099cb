"""Identifies a user's code that JAX can't see into, by the inputs that its class declares."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rrm.config import live, registry
from rrm.config.errors import OptionError
from rrm.config.imports import LOADED_SINCE
from rrm.config.run import Section
from rrm.identity import sources
from rrm.identity.libraries import PACKAGE, all_released
from rrm.records.files import checksum
from rrm.records.hashing import digest


def _inputs(name: str, found: type) -> list[Path] | None:
    """Return those of a class and of its ancestors. A parent can't speak for its subclass."""
    if vars(found).get("inputs") is None:
        return None
    paths: list[Path] = []
    for ancestor in found.__mro__:
        inputs = vars(ancestor).get("inputs") or ()
        if not isinstance(inputs, tuple | list):
            raise OptionError("name", f"{name}.inputs should be a list of paths, not {inputs!r}.")
        paths += map(Path, inputs)
    return paths


def _files(name: str, inputs: list[Path]) -> Iterator[Path]:
    for path in inputs:
        if not path.exists():
            raise OptionError("name", f"{name} declares the input {path}, which doesn't exist.")
        within = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from (x for x in within if x.is_file() and "__pycache__" not in x.parts)


def declared_digest(components: Iterable[tuple[str, Section]]) -> str | None:
    """Return a digest of the components' options, and of the source and inputs of a user's.

    It is None where nothing says that they are unchanged: a class declares no inputs or has no
    file, or this process may have loaded a file before it was last saved.
    """
    if not all_released():
        return None
    parts: list[object] = []
    for kind, section in components:
        name = section["name"]
        parts.append(sorted((section | {"name": ""}).items()))
        if not registry.is_own(kind, name):
            continue
        found = registry.load(kind, name)
        inputs = _inputs(name, getattr(found, "original", found))
        if inputs is None or live.is_live(name) or found.__module__ == "__main__":
            return None
        data, source = list(_files(name, inputs)), sources.component(kind, name)
        own_code = [file for file in source.files if not file.is_relative_to(PACKAGE)]
        if any(file.stat().st_ctime > LOADED_SINCE for file in [*data, *own_code]):
            return None
        parts += [source.digest, [(file.as_posix(), checksum(file)) for file in data]]
    return digest(parts)
