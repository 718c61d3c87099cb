"""This module fits any name or value to what MLflow's stores accept."""

import posixpath
import re

from rrm.records.hashing import digest

LONGEST_NAME, LONGEST_VALUE = 250, 5000


def safe_key(name: str) -> str:
    """Return the name, or a likeness of it that ends in a digest, so that no two names merge."""
    is_plain_path = posixpath.normpath(name) == name and not name.startswith((".", "/"))
    if is_plain_path and len(name) <= LONGEST_NAME and re.fullmatch(r"[\w./ -]+", name):
        return name
    likeness, suffix = re.sub(r"^\.|[^\w. -]", "_", name), f"-{digest(name)[:6]}"
    return likeness[: LONGEST_NAME - len(suffix)] + suffix


def safe_value(value: object, longest: int = LONGEST_VALUE) -> str:
    """Return the value as text, without its middle if it is too long."""
    text = str(value).encode(errors="backslashreplace").decode().replace("\0", r"\0")
    half = (longest - 1) // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"
