"""Turns the rows and classes that Python is given into entries of params.yaml."""

import json
from collections.abc import Mapping
from typing import Any

from rrm.config import live, registry
from rrm.config.errors import UserError
from rrm.config.params import Params, with_entries

Method = str | Mapping[str, Any]  # a row's label, or the row itself
Env = str | type
_SHORT_NAMES = {path: name for names in registry.BUILT_IN.values() for name, path in names.items()}


def name_of(found: type) -> str:
    return _SHORT_NAMES.get(f"{found.__module__}:{found.__qualname__}") or live.name_of(found)


def _as_json(value: Any) -> Any:
    if isinstance(value, type):
        return name_of(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's and JAX's numbers
        return value.tolist()
    raise UserError(
        f"A setting can't be {value!r:.60}. Give a number, a text or a component's class itself, "
        'as in {"bonus": {"name": Mine, "scale": 1}}.'
    )


def as_written(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings as params.yaml would hold them, with a name in place of each class."""
    return json.loads(json.dumps(settings, default=_as_json))


def _short(component: Any) -> str:
    name = component.get("name", "") if isinstance(component, dict) else component
    return registry.normal_name(live.without_token(str(name)).rpartition(":")[2]).strip("-")


def with_method(params: Params, method: Method, name: str | None = None) -> tuple[Params, str]:
    """Return params that have the method, and its label there.

    A new row is named after its components. It never takes the label of another row, whose tuned
    values and published runs would then pass for its own.
    """
    if isinstance(method, str) and name is None:
        return params, method
    if not isinstance(method, Mapping):
        raise UserError(
            f"method: should be a row's label without a `name`, or a row such as "
            f'{{"agent": "ppo", "bonus": Mine}}, not {method!r:.60}.'
        )
    row, rows = as_written(method), params.values.methods
    parts = (_short(row[key]) for key in ("extends", "agent", "bonus", "memory") if row.get(key))
    label = registry.normal_name(name or "-".join(parts) or "mine")
    while label in rows:
        if row == params.file.data["methods"].get(label):
            return params, label
        if name:
            raise UserError(f"name: params.yaml has another row '{label}'. Choose a new name.")
        label += "-mine"
    return with_entries(params, {"methods": {label: row}}), label


def with_task(params: Params, env: Env) -> tuple[Params, str]:
    """Return params that have the task, and its label there."""
    if not isinstance(env, str | type):
        raise UserError(f"env: should be a task's name or its class, not {env!r:.60}.")
    name = env if isinstance(env, str) else name_of(env)
    if not live.is_live(name):
        return params, name
    label = _short(name)
    while label in params.task_names:
        label += "-mine"
    return with_entries(params, {"envs": {label: {"env": {"name": name}}}}), label
