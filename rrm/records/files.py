"""These writes happen whole or not at all, and a manifest tells when its folder is damaged."""

import hashlib
import json
import math
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from rrm.config.errors import UserError
from rrm.upgrades import FORMAT, READABLE_FORMATS


class DamagedError(UserError):
    """A stored file is missing, cut short or altered."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Give this path to an error that has none, as a failed write does."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only once everything is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        with naming(path), draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, value: Any, compact: bool = False) -> None:
    """Write standard JSON, in which what is not a finite number becomes null."""
    text = json.dumps(_without_nan(value), indent=None if compact else 1)
    write_bytes(path, f"{text}\n".encode())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_format(found: Any, path: Path) -> None:
    if type(found) is int and found > FORMAT:
        raise UserError(f"{path} has format {found}, and this rrm reads {FORMAT}. Upgrade rrm.")
    if found not in READABLE_FORMATS:
        raise DamagedError(f"{path} has no known format")


def _content_checksum(manifest: Mapping[str, Any]) -> str:
    """It is of the values, so that no change of layout or of line endings matters."""
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def write_manifest(
    path: Path, fields: Mapping[str, Any], files: list[str], compact: bool = False
) -> None:
    """A folder is finished once its manifest exists, so this is written last."""
    checksums = {name: checksum(path.with_name(name)) for name in files}
    manifest = _without_nan({"format": FORMAT, **fields, "files": checksums})
    manifest = json.loads(json.dumps(manifest))  # as a reader will find it
    write_json(path, manifest | {"checksum": _content_checksum(manifest)}, compact)


def read_manifest(
    path: Path, upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict
) -> dict[str, Any]:
    """Return the upgraded manifest, once it and every file that it lists have proved whole."""
    try:
        manifest = json.loads(path.read_bytes())
        check_format(manifest["format"], path)
        sealed = manifest.pop("checksum", None)
        if manifest["format"] != 1 and sealed != _content_checksum(manifest):
            raise DamagedError(f"{path} doesn't match its checksum")
        for name, expected in manifest["files"].items():
            if checksum(path.parent / name) != expected:
                raise DamagedError(f"{path.parent / name} doesn't match its checksum")
        return upgrade(manifest)
    except FileNotFoundError as error:
        raise DamagedError(f"{error.filename} is missing") from None
    except UserError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedError(f"{path} can't be read") from None


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, format=FORMAT, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)  # reading checks each entry's CRC
        found = arrays.pop("format").item()
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        raise DamagedError(f"{path} can't be read") from None
    check_format(found, path)
    return arrays
