"""Lets scales share a panel without a YAML alias, under which DVC can't set a value."""

from collections.abc import Iterator
from typing import Any

from rrm.config.errors import UserError, suggestion
from rrm.config.registry import normal_name
from rrm.config.yaml_file import YamlFile


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _panels(data: Any) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Before validation: each panel's scale, group key and name, and the mapping that holds it."""
    for scale, entry in _mapping(_mapping(data).get("scales")).items():
        groups = {key: _mapping(entry).get(key) for key in ("stacking", "ablations")}
        groups |= {f"panels.{k}": x for k, x in _mapping(_mapping(entry).get("panels")).items()}
        for key, panels in groups.items():
            yield from ((str(scale), key, name, _mapping(panels)) for name in [*_mapping(panels)])


def borrow_panels(file: YamlFile) -> dict[str, UserError]:
    """In place of a panel, the name of an earlier scale stands for that scale's.

    Returns, by scale, why one could not borrow. Removing a panel must not stop the other scales.
    """
    known: dict[str, dict[str, Any]] = {}
    unlent = {}
    for scale, key, name, panels in _panels(file.data):
        lenders = known.setdefault(normal_name(f"{key.removeprefix('panels.')}.{name}"), {})
        panel = panels[name]
        if not isinstance(panel, str):
            lenders[normal_name(scale)] = panel
        elif normal_name(panel) in lenders:
            lenders[normal_name(scale)] = panels[name] = lenders[normal_name(panel)]
        else:
            hint = f" {suggestion(panel, lenders)}" if lenders else ""
            problem = f"should be a panel, or an earlier scale with a panel {name}.{hint}"
            unlent[normal_name(scale)] = file.error(f"scales.{scale}.{key}.{name}", problem)
            del panels[name]
    return unlent
