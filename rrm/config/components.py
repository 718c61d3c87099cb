"""Reads a component's options from its class."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, UserError, parse
from rrm.config.imports import INSTALLED
from rrm.config.run import RunConfig, Section

BASES = {
    "env": "rrm.envs.task:Task",
    "agent": "rrm.agents.base:Agent",
    "bonus": "rrm.bonuses.base:Bonus",
    "memory": "rrm.memories.base:Memory",
    "stack": "rrm.envs.stacking:FrameStack",
    "computation": "rrm.computations.base:Computation",
}
_PACKAGE = str(Path(__file__).parents[1])


@contextmanager
def naming_the_line() -> Iterator[None]:
    """Turn whatever a user's code raises into one message, with the file and the line."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        uninstalled = [x for x in frames if not x.filename.startswith((*INSTALLED, "<"))]
        own = [x for x in uninstalled if not x.filename.startswith(_PACKAGE)]
        culprit = (own or uninstalled or frames)[-1]
        cause = str(error).partition("\n")[0]
        problem = f"raised {type(error).__name__} at {culprit.filename}:{culprit.lineno}: {cause}"
        raise OptionError("name", problem) from error


@dataclass(frozen=True)
class Description:
    """This is what planning needs to know about a component's class."""

    family: str  # the built-in that it descends from, or else its own name
    schema: Any  # its `Options`
    traced: dict[str, Any]  # the default of each traced option

    @property
    def options(self) -> list[str]:
        return list(self.schema.model_fields)

    def inherits(self, option: str) -> bool:
        """Return whether one of rrm's classes, and not a user's, gives this option its default."""
        for owner in self.schema.__mro__:
            if option in getattr(owner, "__annotations__", {}):
                return bool(owner.__module__.startswith("rrm."))
        return False


def describe(kind: str, name: str) -> Description:
    with naming_the_line():
        return _describe(kind, name, registry.load(kind, name))


@cache
def _describe(kind: str, name: str, found: Any) -> Description:
    base = resolve_name(BASES[kind])
    for given, wanted in ((found, base), (getattr(found, "Options", None), base.Options)):
        if not (isinstance(given, type) and issubclass(given, wanted)):
            problem = f"{given!r} must be a subclass of {wanted.__module__}.{wanted.__name__}"
            raise OptionError("name", f"fails a check: {problem}.")
    names = {path: short for short, path in registry.BUILT_IN[kind].items()}
    ancestors = [f"{ancestor.__module__}:{ancestor.__name__}" for ancestor in found.__mro__]
    family = next((names[path] for path in ancestors if path in names), name)
    defaults = found.Options.model_construct()
    traced = found.Options.traced() if kind in ("agent", "bonus") else []
    return Description(family, found.Options, {x: getattr(defaults, x, None) for x in traced})


def family(kind: str, name: str) -> str:
    """Return the built-in that a component descends from, or else its own name."""
    return describe(kind, name).family


def options_of(kind: str, section: Section) -> Any:
    """Return the validated `Options` of the component that a section names."""
    given = {key: value for key, value in section.items() if key != "name"}
    with naming_the_line():
        return parse(describe(kind, section["name"]).schema, given)


def complete(kind: str, section: Section) -> Section:
    """Return the section with every option, each validated."""
    options = options_of(kind, section)
    if kind == "env":
        registry.load(kind, section["name"]).check_soundness(options)
    return {"name": section["name"]} | options.model_dump(mode="json")


def traced_options(config: RunConfig) -> dict[str, float]:
    """Return the values by `--set` key. A stored config has the default of any newer option."""
    return {
        f"{key}.{option}": section.get(option, default)
        for key, kind, section in config.components()
        for option, default in describe(kind, section["name"]).traced.items()
    }
