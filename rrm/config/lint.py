"""Finds misspelt keys and impossible values everywhere in params.yaml, used today or not.

A block is only part of a config, so options are judged one by one here. How they fit together,
and the options of a user's own components, are checked when a run is resolved.
"""

from collections.abc import Iterator
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, suggestion
from rrm.config.params import PANELLED, Layer, Params, Settings
from rrm.config.yaml_file import Location

Names = dict[str, Any]  # by kind, the component that a block's options are for, where known


def _blocks(params: Params) -> Iterator[tuple[Settings, Location, Names]]:
    values = params.values
    layers: list[tuple[Layer, Location, Names]] = []
    tasks = {label: entry.env.get("name", label) for label, entry in values.envs.items()}
    layers += [(entry, ("envs", task), {"env": tasks[task]}) for task, entry in values.envs.items()]
    for name, scale in values.scales.items():
        at = ("scales", name)
        layers.append((scale.set, (*at, "set"), {}))
        for task, layer in scale.envs.items():
            layers.append((layer, (*at, "envs", task), {"env": tasks.get(task, task)}))
        for study in PANELLED:
            for label, panel in (getattr(scale, study) or {}).items():
                env = tasks.get(panel.envs[0], panel.envs[0])
                layers.append((panel.set, (*at, study, label, "set"), {"env": env}))
    for layer, location, names in layers:
        yield layer, location, names
        for agent in registry.BUILT_IN["agent"]:
            yield getattr(layer, agent), (*location, agent), names | {"agent": agent}
    for method, row in values.methods.items():
        yield row, ("methods", method), {}


def _check(kind: str, name: Any, options: dict[str, Any], only_built_in: bool) -> None:
    if name is not None:
        component = registry.find(kind, str(name))
        if component.schema_path:
            registry.parse(component.schema(), options)
    elif only_built_in:
        schemas = (registry.find(kind, name).schema() for name in registry.BUILT_IN[kind])
        known = dict.fromkeys(key for schema in schemas for key in schema.model_fields)
        for key in options:
            if key not in known:
                raise OptionError(key, f"unknown key. {suggestion(key, known)}")


def lint(params: Params) -> None:
    methods = params.values.methods
    for method, row in methods.items():
        if row.tuned_as is not None and row.tuned_as not in methods:
            problem = f"unknown method '{row.tuned_as}'. {suggestion(row.tuned_as, methods)}"
            raise params.file.error(("methods", method, "tuned_as"), problem)
    parts = [*registry.BUILT_IN["agent"], *registry.BUILT_IN["bonus"], "bonus"]
    for name in params.values.tuning:
        if (part := name.rpartition("/")[2]) not in parts and ":" not in part:
            problem = f"unknown agent or bonus '{part}'. {suggestion(part, parts)}"
            raise params.file.error(("tuning", name), problem)
    blocks = list(_blocks(params))
    for kind in registry.BUILT_IN:
        named = (getattr(block, kind).get("name", names.get(kind)) for block, _, names in blocks)
        only_built_in = not any(":" in str(name) for name in named)
        for block, location, names in blocks:
            options = dict(getattr(block, kind))
            if kind == "stack" and options.get("size") == "full":
                del options["size"]
            try:
                _check(kind, options.pop("name", names.get(kind)), options, only_built_in)
            except OptionError as error:
                if error.key:
                    written = (*location, kind, error.key) if getattr(block, kind) else location
                    raise params.file.error(written, error.problem) from None
