"""Finds misspelt keys and impossible values everywhere in params.yaml, used today or not.

A block is only part of a config, so options are judged one by one here. How they fit together,
and the options of a user's own components, are checked when a run is resolved.
"""

from collections.abc import Collection, Iterator

from rrm.config import components, registry
from rrm.config.errors import OptionError, suggestion
from rrm.config.params import Layer, Params, load, template_dir
from rrm.config.run import KINDS, Section, without_parts
from rrm.config.settings import Setting, leaves, row_settings
from rrm.config.spellings import ALL
from rrm.planning.layers import named


def _layers(params: Params) -> Iterator[tuple[Layer, str, str | None]]:
    """Yield each layer with its key, and the task that it is for."""
    for task, entry in params.values.envs.items():
        yield entry, f"envs.{task}", task
    for name, scale in params.values.scales.items():
        yield scale.set, f"scales.{name}.set", None
        for task, layer in scale.envs.items():
            is_suite = task in registry.SUITES and task not in params.values.envs
            yield layer, f"scales.{name}.envs.{task}", f"{task}:<id>" if is_suite else task
    for at, _, panel in params.written_panels():
        yield panel.set, f"{at}.set", panel.envs[0] if panel.envs else None


def _sections(params: Params, kind: str) -> dict[str, Section]:
    """Return them by key. `name` is the component that the options are for, or None for any."""
    envs, found = params.values.envs, {}
    for method, row in params.values.methods.items():
        names = {x.key: x.value for x in row_settings(params, method)}
        found[f"methods.{method}.{kind}"] = {"name": names.get(f"{kind}.name")} | getattr(row, kind)
    for layer, at, task in _layers(params):
        env = envs[task].env.get("name", task) if task in envs else task
        found[f"{at}.{kind}"] = {"name": env if kind == "env" else None} | getattr(layer, kind)
        for agent in registry.BUILT_IN["agent"]:
            name = {"env": env, "agent": agent}.get(kind)
            found[f"{at}.{agent}.{kind}"] = {"name": name} | getattr(getattr(layer, agent), kind)
        if kind == "env":
            for index, rung in enumerate(getattr(layer, "ladder", [])):
                found[f"{at}.ladder.{index}"] = {"name": env} | rung
    for name, options in params.values.defaults.items():
        if name in registry.BUILT_IN[kind]:
            found[f"defaults.{name}"] = options | {"name": name}
    return found


def _require(params: Params, at: str, what: str, name: str, known: Collection[str]) -> None:
    """A name with a colon is from outside rrm, so no list has it."""
    if name not in known and ":" not in name:
        raise params.file.error(at, f"unknown {what} '{name}'. {suggestion(name, known)}")


def _check_labels(params: Params) -> None:
    values = params.values
    for method, row in values.methods.items():
        if row.tuned_as is not None:
            _require(params, f"methods.{method}.tuned_as", "method", row.tuned_as, values.methods)
    for section, entries in (("methods", values.methods), ("envs", values.envs)):
        for label, entry in entries.items():
            _require(params, f"{section}.{label}.group", "group", entry.group, params.groups)
    for name, scale in values.scales.items():
        for key in ("seeds", "extra_runs"):
            for group in getattr(scale, key) or {}:
                _require(
                    params, f"scales.{name}.{key}.{group}", "group", group, [*params.groups, ALL]
                )
        for task in scale.envs:
            known = [*params.task_names, *registry.SUITES]
            _require(params, f"scales.{name}.envs.{task}", "env", task, known)
        if scale.first_env:
            _require(params, f"scales.{name}.first_env", "env", scale.first_env, params.task_names)
        for method in set(scale.except_methods or []) - values.methods.keys():
            # A study may delete one of the package's rows, and leave it in this list.
            rows = [*values.methods, *load(template_dir() / "params.yaml").values.methods]
            _require(params, f"scales.{name}.except_methods", "method", method, rows)
    parts = [*registry.BUILT_IN["agent"], *registry.BUILT_IN["bonus"], "bonus"]
    for name in values.tuning:
        _require(params, f"tuning.{name}", "agent or bonus", name.rpartition("/")[2], parts)
    built_in = [name for kind in KINDS for name in registry.BUILT_IN[kind]]
    for name in values.defaults:
        _require(params, f"defaults.{name}", "component", name, built_in)


def _check_rungs(params: Params) -> None:
    written = {f"{at}.rungs": panel.rungs for at, _, panel in params.written_panels()}
    for name, scale in params.values.scales.items():
        written[f"scales.{name}.rungs"] = scale.rungs
        written[f"scales.{name}.tuning.rungs"] = scale.tuning.rungs if scale.tuning else None
    for at, rungs in written.items():
        for key in (rungs or {}).keys() - {ALL}:
            task, slash, agent = key.partition("/")
            _require(params, f"{at}.{key}", "env", task, [*params.task_names, ALL])
            if slash:
                _require(params, f"{at}.{key}", "agent", agent, registry.BUILT_IN["agent"])


def _check_built_in(params: Params, at: str, kind: str, name: str, options: Section) -> None:
    if "of" in options and name in ("product", "sum"):
        problem = "should give each part a label, as in {a: icm, b: counts}."
        raise params.file.error(f"{at}.of", problem)
    try:
        components.options_of(kind, {"name": name} | options)
    except OptionError as error:
        if error.key:  # a complaint about several options may not hold once layers are merged
            raise params.file.error(f"{at}.{error.key}", error.problem) from None


def _check_options(params: Params, kind: str) -> None:
    sections = _sections(params, kind)
    built_in = (components.describe(kind, name) for name in registry.BUILT_IN[kind])
    known = dict.fromkeys(option for description in built_in for option in description.options)
    # A block for any component may hold options of a user's own.
    names = (x for y in sections.values() for key, x in leaves(kind, y) if key.endswith(".name"))
    has_own = any(":" in str(name) for name in names)
    for at, section in sections.items():
        options = dict(x for x in without_parts(section).items() if x != ("size", "full"))
        written = options.pop("name")
        if written is not None:
            name = named(kind, Setting("name", written, params.file.where(f"{at}.name")))
            if name in registry.BUILT_IN[kind]:
                _check_built_in(params, at, kind, name, options)
        elif not has_own:
            unknown = [key for key in options if key not in known]
            if unknown:
                problem = f"unknown key. {suggestion(unknown[0], known)}"
                raise params.file.error(f"{at}.{unknown[0]}", problem)


def lint(params: Params) -> None:
    _check_labels(params)
    _check_rungs(params)
    for kind in KINDS:
        _check_options(params, kind)
