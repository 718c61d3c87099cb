"""These types take a value of params.yaml or claims.yaml in any of its accepted spellings."""

import itertools
import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
)

from rrm.config import yaml_file
from rrm.config.registry import normal_name
from rrm.config.schemas.base import Natural, unambiguous

MOST_RUNS = 20_000
ALL = "all"
_LABEL = re.compile(r"\w[\w.+:-]{0,79}")


def _label(name: Any) -> str:
    if not isinstance(name, str) or not _LABEL.fullmatch(name.strip()):
        raise ValueError("should be a name of letters, digits and . + : - _ (at most 80)")
    return normal_name(name)


def _names(value: Any) -> Any:
    """One name, or several between commas, stands for a list."""
    if isinstance(value, str):
        value = [name for name in value.split(",") if name.strip()]
    return list(dict.fromkeys(map(_label, value))) if isinstance(value, list) else value


def _distinct_labels(value: Any) -> Any:
    if isinstance(value, dict):
        seen: dict[str, str] = {}
        for name in map(str, value):
            if seen.setdefault(normal_name(name), name) != name:
                raise ValueError(f"'{name}' and '{seen[normal_name(name)]}' are one name. Keep one")
    return {} if value is None else value


def _section(value: Any) -> Any:
    """A bare name stands for {name: ...}."""
    if isinstance(value, str):
        return {"name": value}
    return {} if value is None else value


def _whole_number(value: Any) -> Any:
    if isinstance(value, str):
        return yaml_file.parse_value(unambiguous(value))
    return value


def _numbers(value: Any) -> Any:
    """One number, or several between commas, stands for a list."""
    if isinstance(value, str):
        value = [part for part in value.split(",") if part.strip()]
    numbers = [_whole_number(x) for x in value] if isinstance(value, list) else [value]
    if any(isinstance(number, bool) for number in numbers):
        raise ValueError("should be a number, or a list of numbers")
    return numbers


def _rising(numbers: list[int]) -> list[int]:
    if any(first >= second for first, second in itertools.pairwise(numbers)):
        raise ValueError("each number should be larger than the one before it")
    return numbers


Label = Annotated[str, BeforeValidator(_label)]
Names = Annotated[list[str], BeforeValidator(_names)]
Section = Annotated[dict[str, Any], BeforeValidator(_section)]
Steps = Annotated[int, Field(ge=1, le=10**12, strict=False), BeforeValidator(_whole_number)]
Seeds = Annotated[int, Field(ge=1, le=MOST_RUNS)]
# The seeds at the first stage, and at any later ones while a verdict is open.
SeedSchedule = Annotated[
    list[Seeds], Field(min_length=1), BeforeValidator(_numbers), AfterValidator(_rising)
]
Rungs = Annotated[list[Natural], Field(min_length=1), BeforeValidator(_numbers)]
Labelled = BeforeValidator(_distinct_labels)


def _or_for_all(kind: Any) -> BeforeValidator:
    """A bare value stands for {all: value}. It is checked first, so that no error names `all`."""
    bare = TypeAdapter(kind).validate_python
    return BeforeValidator(lambda value: value if isinstance(value, dict) else {ALL: bare(value)})


# In these, `all` is for whatever has no entry. `<task>/<agent>` goes before `<task>`.
RungsByTask = Annotated[dict[str, Rungs], _or_for_all(Rungs)]
SeedsByGroup = Annotated[dict[Label, SeedSchedule], Labelled, _or_for_all(SeedSchedule)]
RunsByGroup = Annotated[dict[Label, Natural], Labelled, _or_for_all(Natural)]
