"""Finds misspelt keys and impossible values everywhere in params.yaml, used today or not.

A block is only part of a config, so options are judged one by one here. How they fit together,
and the options of a user's own components, are checked when a run is resolved.
"""

from collections.abc import Iterator

from rrm.config import registry
from rrm.config.errors import OptionError, suggestion
from rrm.config.params import ALL_GROUPS, GROUPS, Layer, Params, ParamsSchema
from rrm.config.run import KINDS, Section, without_parts
from rrm.config.settings import Setting, leaves
from rrm.planning.identity import describe
from rrm.planning.layers import named
from rrm.planning.probe import Probe, Question
from rrm.planning.resolve import validate


def _layers(values: ParamsSchema) -> Iterator[tuple[Layer, str, str | None]]:
    """Each with its key, and the task that it is for."""
    yield from ((entry, f"envs.{task}", task) for task, entry in values.envs.items())
    for name, scale in values.scales.items():
        yield scale.set, f"scales.{name}.set", None
        yield from ((x, f"scales.{name}.envs.{task}", task) for task, x in scale.envs.items())
        for key, panels in scale.panels_by_key().items():
            for label, panel in panels.items():
                yield panel.set, f"scales.{name}.{key}.{label}.set", panel.envs[0]


def _sections(values: ParamsSchema, kind: str) -> dict[str, Section]:
    """By key. `name` is the component that the options are for, or None if they are for any."""
    found = {
        f"methods.{k}.{kind}": {"name": None} | getattr(x, kind) for k, x in values.methods.items()
    }
    for layer, at, task in _layers(values):
        env = values.envs[task].env.get("name", task) if task in values.envs else task
        for agent in (None, *registry.BUILT_IN["agent"]):
            block, key = (getattr(layer, agent), f"{at}.{agent}") if agent else (layer, at)
            name = {"env": env, "agent": agent}.get(kind)
            found[f"{key}.{kind}"] = {"name": name} | getattr(block, kind)
        for index, rung in enumerate(getattr(layer, "ladder", []) if kind == "env" else []):
            found[f"{at}.ladder.{index}"] = {"name": env} | rung
    return found


def _check_name(params: Params, at: str, kind: str, name: str, known: list[str]) -> None:
    """A name with a colon is from outside rrm, so no list has it."""
    if name not in known and ":" not in name:
        raise params.file.error(at, f"unknown {kind} '{name}'. {suggestion(name, known)}")


def _check_labels(params: Params) -> None:
    methods = params.values.methods
    for method, row in methods.items():
        if row.tuned_as is not None and row.tuned_as not in methods:
            problem = f"unknown method '{row.tuned_as}'. {suggestion(row.tuned_as, methods)}"
            raise params.file.error(f"methods.{method}.tuned_as", problem)
    groups = [*GROUPS, *(x for scale in params.values.scales.values() for x in scale.own_groups())]
    for kind, entries in (("methods", methods), ("envs", params.values.envs)):
        for label, entry in entries.items():
            if entry.group not in groups:
                problem = f"unknown group '{entry.group}'. {suggestion(entry.group, groups)}"
                raise params.file.error(f"{kind}.{label}.group", problem)
    for name, scale in params.values.scales.items():
        for group in set(scale.extra_runs or ()) - {ALL_GROUPS, *groups}:
            problem = f"unknown group '{group}'. {suggestion(group, groups)}"
            raise params.file.error(f"scales.{name}.extra_runs.{group}", problem)
    parts = [*registry.BUILT_IN["agent"], *registry.BUILT_IN["bonus"], "bonus"]
    for name in params.values.tuning:
        _check_name(params, f"tuning.{name}", "agent or bonus", name.rpartition("/")[2], parts)


def _check_lengths(params: Params) -> None:
    tasks = [*params.values.envs, *registry.BUILT_IN["env"]]
    for name, scale in params.values.scales.items():
        for key in scale.tuning.lengths if scale.tuning else ():
            at = f"scales.{name}.tuning.lengths.{key}"
            task, slash, agent = key.partition("/")
            _check_name(params, at, "task", task, tasks)
            if slash:
                _check_name(params, at, "agent", agent, [*registry.BUILT_IN["agent"]])


def _questions(params: Params, probe: Probe, kind: str) -> Iterator[tuple[str, Question]]:
    """Checks names and keys, and yields by key what only a built-in's schema can judge."""
    sections = _sections(params.values, kind)
    described = (probe.ask(describe(kind, name)) for name in registry.BUILT_IN[kind])
    known = dict.fromkeys(option for found in described for option in found["options"])
    # A block for any component may hold options of a user's own.
    names = (x for y in sections.values() for key, x in leaves(kind, y) if key.endswith(".name"))
    has_own = any(":" in str(name) for name in names)
    for at, section in sections.items():
        options = dict(x for x in without_parts(section).items() if x != ("size", "full"))
        if (written := options.pop("name")) is None:
            for key in () if has_own else options.keys() - known.keys():
                raise params.file.error(f"{at}.{key}", f"unknown key. {suggestion(key, known)}")
            continue
        name = named(kind, Setting("name", written, params.file.where(f"{at}.name")))
        if "of" in options and name in ("product", "sum"):
            problem = "should give each part a label, as in {a: icm, b: counts}."
            raise params.file.error(f"{at}.of", problem)
        if options and name in registry.BUILT_IN[kind]:
            yield at, validate(kind, {"name": name} | options)


def lint(params: Params, probe: Probe) -> None:
    _check_labels(params)
    _check_lengths(params)
    probe.prepare([describe(kind, name) for kind in KINDS for name in registry.BUILT_IN[kind]])
    questions = dict(pair for kind in KINDS for pair in _questions(params, probe, kind))
    probe.prepare(list(questions.values()))
    for at, question in questions.items():
        try:
            probe.ask(question)
        except OptionError as error:
            if error.key:
                raise params.file.error(f"{at}.{error.key}", error.problem) from None
