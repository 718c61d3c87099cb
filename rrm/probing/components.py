"""What a component is, whether some options suit it, and whether it keeps its contract."""

import ast
import inspect
import itertools
import textwrap
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError
from rrm.config.run import Section

BASES = {
    "env": "rrm.envs.task:Task",
    "agent": "rrm.agents.base:Agent",
    "bonus": "rrm.bonuses.base:Bonus",
    "memory": "rrm.memories.base:Memory",
    "stack": "rrm.envs.stacking:FrameStack",
    "computation": "rrm.computations.base:Computation",
}


def _meanings(schema: type) -> dict[str, str]:
    """The docstring under each field."""
    meanings = {}
    for owner in reversed([owner for owner in schema.__mro__ if "model_config" in vars(owner)]):
        with suppress(OSError, TypeError):  # a class that was made at run time
            (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
            for field, after in itertools.pairwise(getattr(definition, "body", [])):
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                    meanings[ast.unparse(field.target)] = ast.literal_eval(after.value)
    return meanings


def manual(kind: str, name: str) -> list[list[str]]:
    """Each option's name, default and meaning."""
    schema = registry.load(kind, name).Options
    meanings = _meanings(schema)
    return [
        [option, str(field.default), meanings.get(option) or field.description or ""]
        for option, field in schema.model_fields.items()
    ]


def describe(kind: str, name: str) -> dict[str, Any]:
    found, base = registry.load(kind, name), resolve_name(BASES[kind])
    for given, wanted in ((found, base), (getattr(found, "Options", None), base.Options)):
        if not (isinstance(given, type) and issubclass(given, wanted)):
            problem = f"{given!r} must be a subclass of {wanted.__module__}.{wanted.__name__}"
            raise OptionError("name", f"fails a check: {problem}.")
    names = {path: short for short, path in registry.BUILT_IN[kind].items()}
    ancestors = (names.get(f"{x.__module__}:{x.__name__}") for x in found.__mro__)
    fields = found.Options.model_fields
    defaults = found.Options.model_construct()
    traced = found.Options.traced() if kind in ("agent", "bonus") else []
    return {
        "family": next(filter(None, ancestors), name),
        "options": list(fields),
        "traced": {x: getattr(defaults, x, None) for x in traced},
    }


def validate(kind: str, section: Section) -> dict[str, Any]:
    options = registry.load_section(kind, section)[1]
    return {
        "section": {"name": section["name"]} | options.model_dump(mode="json"),
        "full_stack": getattr(options, "full_stack", None),
    }


def tables(section: Section) -> Any:
    computation, options = registry.load_section("computation", section)
    return computation(options).tables()


def check(kind: str, section: Section) -> None:
    from rrm import testing

    found, options = registry.load_section(kind, section)
    try:
        match kind:
            case "env":
                testing.check_env(found(options))
            case "memory":
                testing.check_memory(found(options))
            case "bonus":
                testing.check_bonus(found, options)
            case "agent":
                testing.check_agent(found, options)
            case "stack":
                testing.check_stack(found)
    except testing.CheckError as error:
        raise OptionError("name", f"fails a check: {error}.") from None
