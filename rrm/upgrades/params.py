"""Upgrades the files that users write. They are not validated yet, so any value may be wrong.

A file that names no format has format 1.
"""

import copy
from typing import Any

# Where today's key stands, the file has the other. Messages then point to what the user wrote.
MovedKeys = dict[str, str]

_FORMAT_1_DEFAULTS = {
    "rnd": {"keep_size": False},
    "cfn": {"keep_size": False, "prioritised": False},
    "noveld": {"keep_size": False},
    "icm": {"predictable": False},
    "e3b": {"unit_features": False},
    "pointmaze": {"gamma": 0.99},
}


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _plain(name: Any) -> str:
    return str(name).strip().lower().replace("_", "-")


def _has_format_1(data: Any) -> bool:
    return isinstance(data, dict) and str(data.get("format", 1)) == "1"


def _rename(entry: Any, old: str, new: str, at: str, moved: MovedKeys) -> None:
    if old in _mapping(entry) and new not in entry:
        entry[new] = entry.pop(old)
        moved[f"{at}.{new}"] = f"{at}.{old}"


def _gather_panels(scale: dict[str, Any], at: str, moved: MovedKeys) -> None:
    """Move `stacking` and `ablations` under `panels`. They keep their place before the others."""
    short = {}
    for group in ("stacking", "ablations"):
        panels = scale.pop(group, None)
        if panels is not None and group not in _mapping(scale.get("panels")):
            short[group] = panels
            moved[f"{at}.panels.{group}"] = f"{at}.{group}"
    if short and isinstance(scale.get("panels") or {}, dict):
        scale["panels"] = short | (scale.get("panels") or {})


def _copy_borrowed_panels(scales: dict[Any, Any], moved: MovedKeys) -> None:
    """Replace a scale's name by that scale's panel. If it has none, an empty panel stays, which is
    refused only when its scale runs."""
    earlier: dict[tuple[str, str, str], tuple[Any, str]] = {}
    for name, scale in scales.items():
        for group, panels in _mapping(_mapping(scale).get("panels")).items():
            for label, panel in _mapping(panels).items():
                at = f"scales.{name}.panels.{group}.{label}"
                if isinstance(panel, str):
                    lender = _plain(panel), _plain(group), _plain(label)
                    panels[label], written_at = earlier.get(lender, ({}, at))
                    if written_at != at:
                        moved[at] = written_at
                earlier[_plain(name), _plain(group), _plain(label)] = panels[label], at


def _as_single_runs(budget: Any) -> Any:
    """Give a tuning budget as many trials as it had runs, on the rung that it put first.

    A block with a wrong value is left for validation to name.
    """
    if not isinstance(budget, dict):
        return budget
    try:
        runs, seeds = 0, 0
        for turn in [{"trials": 6, "seeds": 3} | budget, *(budget.get("halving") or [])]:
            runs += int(float(turn["trials"])) * (int(float(turn["seeds"])) - seeds)
            seeds = int(float(turn["seeds"]))
    except (KeyError, TypeError, ValueError):
        return budget
    retired = ("seeds", "halving", "joint", "length", "lengths")
    kept = {key: value for key, value in budget.items() if key not in retired}
    if isinstance(kept.get("rungs"), list):
        kept["rungs"] = kept["rungs"][:1]
    return kept | {"trials": min(runs, 1000)}


def upgrade_params(data: Any) -> tuple[Any, MovedKeys]:
    """Upgrade a params.yaml, so that it gives the runs that it gave, but for tuning's."""
    if not _has_format_1(data):
        return data, {}
    data = copy.deepcopy(data)
    moved: MovedKeys = {}
    for section in ("methods", "envs"):
        for label, entry in _mapping(data.get(section)).items():
            _rename(entry, "study", "group", f"{section}.{label}", moved)
    scales = _mapping(data.get("scales"))
    for name in scales:
        if scales[name] is None:
            scales[name] = {}
        if isinstance(scales[name], dict):
            _rename(scales[name], "studies", "groups", f"scales.{name}", moved)
            _gather_panels(scales[name], f"scales.{name}", moved)
            if "tuning" in scales[name]:
                scales[name]["tuning"] = _as_single_runs(scales[name]["tuning"])
    _copy_borrowed_panels(scales, moved)
    return {"defaults": copy.deepcopy(_FORMAT_1_DEFAULTS)} | data | {"format": 2}, moved


def upgrade_claims(data: Any) -> Any:
    """Upgrade a claims.yaml, in which only the number has changed."""
    return data | {"format": 2} if _has_format_1(data) else data
