"""Lets scales share a panel without a YAML alias, under which DVC can't set a value."""

from typing import Any

from rrm.config.errors import UserError, suggestion
from rrm.config.yaml_file import YamlFile, plain


def _panel_groups(scale: Any) -> dict[str, dict[str, Any]]:
    """As `Scale.panels_by_key`, of what has not been validated yet."""
    found = {key: _mapping(scale).get(key) for key in ("stacking", "ablations")}
    found |= {f"panels.{k}": x for k, x in _mapping(_mapping(scale).get("panels")).items()}
    return {key: _mapping(panels) for key, panels in found.items()}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def borrow_panels(file: YamlFile) -> dict[str, UserError]:
    """In place of a panel, the name of an earlier scale stands for that scale's.

    Returns, by scale, why one could not borrow. Removing a panel must not stop the other scales.
    """
    known: dict[str, dict[str, Any]] = {}
    unlent = {}
    for scale, entry in _mapping(_mapping(file.data).get("scales")).items():
        for key, panels in _panel_groups(entry).items():
            for name, panel in list(panels.items()):
                lenders = known.setdefault(plain(f"{key.removeprefix('panels.')}.{name}"), {})
                if isinstance(panel, str):
                    if plain(panel) not in lenders:
                        problem = f"should be a panel, or an earlier scale with a panel {name}"
                        hint = f" {suggestion(panel, lenders)}" if lenders else ""
                        where = f"scales.{scale}.{key}.{name}"
                        unlent[plain(str(scale))] = file.error(where, f"{problem}.{hint}")
                        del panels[name]
                        continue
                    panels[name] = lenders[plain(panel)]
                lenders[plain(str(scale))] = panels[name]
    return unlent
