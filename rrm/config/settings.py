"""Flattens the layers of params.yaml into dotted keys that remember where they were written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rrm.config.errors import UserError, suggestion
from rrm.config.params import Layer, Params, Scale, Settings
from rrm.config.yaml_file import Location, parse_value

SECTIONS = ("env", "agent", "bonus", "memory", "stack", "evaluate")
SCALARS = ("steps", "optimise")


@dataclass(frozen=True)
class Setting:
    key: str  # `steps`, or `section.option`
    value: Any
    origin: str  # for messages
    shared: bool = False  # written for many methods, so a bonus without the option skips it

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.origin}: {problem}")


def flatten(
    params: Params, block: Settings, at: Location, shared: bool = False
) -> Iterator[Setting]:
    for key in SCALARS:
        if (value := getattr(block, key)) is not None:
            yield Setting(key, value, params.file.where((*at, key)))
    for section in SECTIONS:
        for option, value in getattr(block, section).items():
            origin = params.file.where((*at, section, option))
            yield Setting(f"{section}.{option}", value, origin, shared)


def flatten_layer(params: Params, layer: Layer, at: Location, agent: str) -> Iterator[Setting]:
    yield from flatten(params, layer, at, shared=True)
    yield from flatten(params, getattr(layer, agent), (*at, agent), shared=True)


def dotted(key: str, value: Any, origin: str) -> Setting:
    """A setting from `--set` or `vary`. A bare section, as in `memory=gru`, sets its name."""
    section, _, option = key.partition(".")
    if key not in SCALARS and section not in SECTIONS:
        known = [*SCALARS, *(f"{name}.{option or '<option>'}" for name in SECTIONS)]
        raise UserError(f"{origin}: unknown key. {suggestion(key, known)}")
    return Setting(key if key in SCALARS else f"{section}.{option or 'name'}", value, origin)


def from_command_line(changes: Mapping[str, Any] | list[str] | tuple[str, ...]) -> list[Setting]:
    if isinstance(changes, Mapping):
        return [dotted(key, value, f"--set {key}") for key, value in changes.items()]
    settings = []
    for change in changes:
        key, equals, text = (part.strip() for part in change.partition("="))
        if not equals or not text:
            raise UserError(f"--set {change}: write key=value, as in agent.width=64.")
        settings.append(dotted(key, parse_value(text), f"--set {key}"))
    return settings


def lineage(params: Params, name: str, origin: str = "scale") -> list[tuple[str, Scale]]:
    """A scale and those it extends, the most general first."""
    scales = params.values.scales
    chain: list[tuple[str, Scale]] = []
    current: str | None = name
    while current is not None:
        if current not in scales:
            raise UserError(f"{origin}: unknown scale '{current}'. {suggestion(current, scales)}")
        if current in dict(chain):
            raise UserError(f"{origin}: scales extend each other in a circle. Remove one link.")
        chain.insert(0, (current, scales[current]))
        origin = params.file.where(("scales", current, "extends"))
        current = scales[current].extends
    return chain
