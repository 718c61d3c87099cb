"""A user can fix these errors, which share their wording."""

import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from rrm.config.commas import comma_in

Model = TypeVar("Model", bound=BaseModel)
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.000")  # as a count, 20.000 is 20 or 20,000 by country


class UserError(ValueError):
    """The input is bad. Commands print the message alone, without a traceback."""


class ObjectionError(UserError):
    """A bonus or an agent says that it can't work on a task."""


class OptionError(UserError):
    """The value under a dotted key is bad. The caller knows where it was written."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}" if key else problem)
        self.key = key
        self.problem = problem

    def __reduce__(self) -> tuple[Any, ...]:
        return OptionError, (self.key, self.problem)  # it crosses from a worker to planning


def say(message: str) -> None:
    """Tell the user something that is no part of a command's output."""
    print(message, file=sys.stderr, flush=True)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Name the closest known word, if any is close, and then all of them."""
    choices = list(known)
    lowered = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), lowered, n=1)
    guess = f"Did you mean '{lowered[close[0]]}'? " if close else ""
    return f"{guess}Choose from: {', '.join(choices)}." if choices else "There are none."


def parse(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise OptionError(*_first_problem(error, model, data)) from None


def _first_problem(error: ValidationError, model: type[BaseModel], data: Any) -> tuple[str, str]:
    """Return where pydantic's first complaint is, and what would be right there."""
    # A misspelt key also makes the right one look missing, so unknown keys come first.
    details = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
    location = []
    for part in details["loc"]:
        # One value may stand for a list, and then has no position to name.
        if part != "[key]" and not (part == 0 and isinstance(data, int | float | str)):
            location.append(str(part))
        data = data.get(part) if isinstance(data, dict) else None
    key = ".".join(location)
    if details["type"] == "extra_forbidden":
        known = _model_at(model, location[:-1]).model_fields
        return key, f"unknown key. {suggestion(location[-1], known)}"
    if details["type"] == "missing":
        return key, "is required."
    if details["type"] in ("int_parsing", "float_parsing") and (
        problem := comma_in(str(details["input"]).strip())
    ):
        return key, f"{problem}."
    message = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if details["type"] in ("model_type", "dict_type"):
        message = "should be a mapping of keys to values"
    if location and not isinstance(details["input"], dict):
        message += f", not {repr(details['input'])[:60]}"
    return key, f"{message}."


def _model_at(model: type[BaseModel], location: list[str]) -> type[BaseModel]:
    for part in location:
        if part in model.model_fields:
            model = _model_within(model.model_fields[part].annotation) or model
    return model


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, get_args(annotation))), None)
