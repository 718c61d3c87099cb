"""Finds misspelt keys and impossible values everywhere in params.yaml, used today or not.

A block is only part of a config, so options are judged one by one here. How they fit together,
and the options of a user's own components, are checked when a run is resolved.
"""

from collections.abc import Iterator
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, suggestion
from rrm.config.params import Params, Settings
from rrm.config.run import KINDS, without_parts
from rrm.config.settings import leaves
from rrm.planning.identity import describe
from rrm.planning.layers import Placed
from rrm.planning.probe import Probe, Question
from rrm.planning.resolve import validate


def _blocks(params: Params) -> Iterator[tuple[Settings, str, dict[str, Any]]]:
    """Each with its key, and by kind the component that its options are for, where known."""
    values = params.values
    layers: list[tuple[Placed, str | None]] = [
        ((x, f"envs.{k}"), k) for k, x in values.envs.items()
    ]
    for name, scale in values.scales.items():
        layers.append(((scale.set, f"scales.{name}.set"), None))
        layers += [((x, f"scales.{name}.envs.{task}"), task) for task, x in scale.envs.items()]
        for key, panels in scale.panels_by_key().items():
            at = f"scales.{name}.{key}"
            layers += [((x.set, f"{at}.{label}.set"), x.envs[0]) for label, x in panels.items()]
    for (layer, at), task in layers:
        names = {"env": values.envs[task].env.get("name", task) if task in values.envs else task}
        yield layer, at, names
        for agent in registry.BUILT_IN["agent"]:
            yield getattr(layer, agent), f"{at}.{agent}", names | {"agent": agent}
    for method, row in values.methods.items():
        yield row, f"methods.{method}", {}


def _check_labels(params: Params) -> None:
    methods = params.values.methods
    for method, row in methods.items():
        if row.tuned_as is not None and row.tuned_as not in methods:
            problem = f"unknown method '{row.tuned_as}'. {suggestion(row.tuned_as, methods)}"
            raise params.file.error(f"methods.{method}.tuned_as", problem)
    parts = [*registry.BUILT_IN["agent"], *registry.BUILT_IN["bonus"], "bonus"]
    for name in params.values.tuning:
        if (part := name.rpartition("/")[2]) not in parts and ":" not in part:
            problem = f"unknown agent or bonus '{part}'. {suggestion(part, parts)}"
            raise params.file.error(f"tuning.{name}", problem)


def lint(params: Params, probe: Probe) -> None:
    _check_labels(params)
    blocks, questions = list(_blocks(params)), dict[str, Question]()
    probe.prepare([describe(kind, name) for kind in KINDS for name in registry.BUILT_IN[kind]])
    for kind in KINDS:
        sections = {at: {"name": names.get(kind)} | getattr(x, kind) for x, at, names in blocks}
        # A block for many methods may hold options of a user's component.
        names = (x for y in sections.values() for k, x in leaves(kind, y) if k.endswith(".name"))
        has_own = any(":" in str(name) for name in names)
        described = (probe.ask(describe(kind, name)) for name in registry.BUILT_IN[kind])
        known = dict.fromkeys(option for found in described for option in found["options"])
        for at, section in sections.items():
            options = {
                k: x for k, x in without_parts(section).items() if (k, x) != ("size", "full")
            }
            if (written := options.pop("name")) is None:
                for key in () if has_own else options.keys() - known.keys():
                    problem = f"unknown key. {suggestion(key, known)}"
                    raise params.file.error(f"{at}.{kind}.{key}", problem)
                continue
            try:
                name = registry.find(kind, written)
            except OptionError as error:
                raise params.file.error(f"{at}.{kind}.name", error.problem) from None
            if "of" in options and name in ("product", "sum"):
                problem = "should give each part a label, as in {a: icm, b: counts}."
                raise params.file.error(f"{at}.bonus.of", problem)
            if options and name in registry.BUILT_IN[kind]:
                questions[f"{at}.{kind}"] = validate(kind, {"name": name} | options)
    for task, entry in params.values.envs.items():
        if (name := registry.find("env", entry.env.get("name", task))) in registry.BUILT_IN["env"]:
            for index, rung in enumerate(entry.ladder):
                questions[f"envs.{task}.ladder.{index}"] = validate("env", {"name": name} | rung)
    probe.prepare(list(questions.values()))
    for at, question in questions.items():
        try:
            probe.ask(question)
        except OptionError as error:
            if error.key:
                raise params.file.error(f"{at}.{error.key}", error.problem) from None
