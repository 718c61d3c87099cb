"""Flattens params.yaml's blocks and `--set` into dotted keys that know where they were written."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rrm.config.errors import OptionError, UserError, parse, suggestion
from rrm.config.params import Params, Settings
from rrm.config.registry import normal_name
from rrm.config.yaml_file import parse_value, split_number_in

SECTIONS = ("env", "agent", "bonus", "memory", "stack", "evaluate")
SCALARS = ("steps", "optimise", "rung")
_PART = r"bonus(\.of\.[^.]+)+"  # of a product or a sum
_NAMED = re.compile(rf"{'|'.join(SECTIONS)}|{_PART}(\.memory)?")
_PARTS = re.compile(rf"(bonus|{_PART})\.of")


@dataclass(frozen=True)
class Setting:
    key: str  # `steps`, or `section.option`
    value: Any
    origin: str  # for messages
    shared: bool = False  # written for many methods, so a bonus without the option skips it

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.origin}: {problem}")

    def scalar(self) -> Any:
        """Return the validated value of one of SCALARS."""
        if self.value is None or isinstance(self.value, bool):
            raise self.error(f"can't be {self.value}.")
        try:
            return getattr(parse(Settings, {self.key: self.value}), self.key)
        except OptionError as error:
            raise self.error(error.problem) from None


def leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Open components and their parts. A bare value, as in `memory: gru`, is the name."""
    if _NAMED.fullmatch(key) and not isinstance(value, dict):
        value = {"name": value}
    if isinstance(value, dict) and (_NAMED.fullmatch(key) or _PARTS.fullmatch(key)):
        for option, inner in value.items():
            yield from leaves(f"{key}.{option}", inner)
    else:
        yield key, value


def flatten(params: Params, block: Settings, at: str, shared: bool = False) -> list[Setting]:
    written = {key: getattr(block, key) for key in (*SCALARS, *SECTIONS)}
    return [
        Setting(key, value, params.file.where(f"{at}.{key}"), shared)
        for section, content in written.items()
        if content is not None
        for key, value in leaves(section, content)
    ]


def row_settings(params: Params, method: str) -> list[Setting]:
    """Return the settings of a method's row, after those of the rows that it extends.

    A row that names another component starts that component afresh.
    """
    settings: dict[str, Setting] = {}
    for label, row in params.rows(method).items():
        own = {x.key: x for x in flatten(params, row, f"methods.{label}")}
        replaced = tuple(
            key.removesuffix("name")
            for key in own.keys() & settings.keys()
            if key.endswith(".name") and _name(own[key]) != _name(settings[key])
        )
        settings = {key: x for key, x in settings.items() if not key.startswith(replaced)} | own
    return list(settings.values())


def _name(setting: Setting) -> str:
    return normal_name(str(setting.value))


def dotted(key: str, value: Any, origin: str) -> list[Setting]:
    """Return the settings of one key of `--set`, `vary` or `tuning`."""
    section, _, option = key.partition(".")
    if key not in SCALARS and section not in SECTIONS:
        known = [*SCALARS, *(f"{name}.{option or '<option>'}" for name in SECTIONS)]
        raise UserError(f"{origin}: unknown key. {suggestion(key, known)}")
    return [Setting(*leaf, origin) for leaf in leaves(key, value)]


def from_command_line(changes: Mapping[str, Any] | list[str] | tuple[str, ...]) -> list[Setting]:
    pairs = changes.items() if isinstance(changes, Mapping) else map(_key_and_value, changes)
    return [setting for key, value in pairs for setting in dotted(key, value, f"--set {key}")]


def _key_and_value(change: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in change.partition("="))
    if not equals or not text:
        raise UserError(f"--set {change}: write key=value, as in agent.width=64.")
    if problem := split_number_in(text):
        raise UserError(f"--set {key}: {problem}.")
    return key, parse_value(text)
