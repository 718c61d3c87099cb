"""From a task, a method and a scale to one validated RunConfig."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from rrm.config import registry
from rrm.config.choices import choices_file, load_choices
from rrm.config.errors import OptionError, UserError, first_problem, suggestion
from rrm.config.inspector import Checked, Inspector
from rrm.config.lint import lint
from rrm.config.params import Layer, Params, Settings
from rrm.config.run import RunConfig
from rrm.config.schemas.base import EnvFacts
from rrm.config.schemas.evaluate import EvaluateOptions
from rrm.config.settings import SCALARS, Setting, flatten, flatten_layer, lineage
from rrm.config.yaml_file import Location

Chosen = dict[str, Setting]


class Resolver:
    """Later layers win: the task's entry, the scale, tuned values, the method's row, extras."""

    def __init__(self, params: Params, scale: str, origin: str = "scale") -> None:
        lint(params)
        self.params = params
        self.scales = lineage(params, scale, origin)
        self.inspector = Inspector(params.root)
        self.choices = load_choices(params.root, [name for name, _ in self.scales])

    def task_label(self, name: str, origin: str) -> str:
        label, known = registry.normal_name(name), self.params.values.envs
        if label in known or label in registry.BUILT_IN["env"] or ":" in label:
            return label
        names = [*dict.fromkeys([*known, *registry.BUILT_IN["env"]]), "gymnax:<id>"]
        raise UserError(f"{origin}: unknown env '{name}'. {suggestion(label, names)}")

    def method_label(self, name: str, origin: str) -> str:
        label, known = registry.normal_name(name), self.params.values.methods
        if label not in known:
            raise UserError(f"{origin}: unknown method '{name}'. {suggestion(label, known)}")
        return label

    def _tuned(
        self, task: str, method: str, agent: str, given: list[Setting], written: list[Setting]
    ) -> list[Setting]:
        """Values that were tuned for another agent or bonus don't carry over."""
        choice = self.choices.of(task, self.params.values.methods[method].tuned_as or method)
        bonus = next((s.value for s in reversed(given) if s.key == "bonus.name"), "none")
        if choice is None or (choice.agent, choice.bonus) != (agent, self._bonus_name(bonus)):
            return []
        origin = f"{choices_file(choice.scale)}: {task}/{method}"
        standing = choice.still_standing({setting.key: setting.value for setting in written})
        return [Setting(key, x, f"{origin}: {key}") for key, x in standing.items()]

    def written(self, task: str, method: str) -> dict[str, Any]:
        """What params.yaml itself sets for this method on this task."""
        return {key: s.value for key, s in self._choose(task, method, None, [], False).items()}

    @staticmethod
    def _bonus_name(written: Any) -> str:
        try:
            return registry.find("bonus", str(written)).name
        except OptionError:  # reported later, with its line
            return ""

    def _choose(
        self,
        task: str,
        method: str,
        layer: tuple[Layer, Location] | None,
        extra: list[Setting],
        tuned: bool,
    ) -> Chosen:
        params = self.params
        row = list(flatten(params, params.values.methods[method], ("methods", method)))
        named = [setting for setting in row + extra if setting.key == "agent.name"]
        if not named:
            raise params.file.error(("methods", method), "needs an agent: ppo, sac or q.")
        agent = self._find("agent", named[-1]).name

        layers: list[tuple[Layer, Location]] = []
        if task in params.values.envs:
            layers.append((params.values.envs[task], ("envs", task)))
        for name, scale in self.scales:
            layers.append((scale.set, ("scales", name, "set")))
            if task in scale.envs:
                layers.append((scale.envs[task], ("scales", name, "envs", task)))
        origin = params.file.where(("envs", task)) if task in params.values.envs else "env"
        settings = [Setting("env.name", task, origin), Setting("bonus.name", "none", "bonus")]
        for block, location in layers:
            settings += flatten_layer(params, block, location, agent)
        if tuned:
            settings += self._tuned(task, method, agent, row + extra, settings)
        settings += row
        if layer is not None:
            settings += flatten_layer(params, *layer, agent)
        chosen: Chosen = {}
        for setting in settings + extra:
            chosen.pop(setting.key, None)  # keeps the dict in the order of precedence
            chosen[setting.key] = setting
        return chosen

    def _find(self, kind: str, name: Setting) -> registry.Component:
        try:
            return registry.find(kind, str(name.value))
        except OptionError as error:
            raise name.error(error.problem) from None

    def _applies(self, component: registry.Component, setting: Setting) -> bool:
        """A setting for many methods skips the bonuses and memories that lack its option."""
        option = setting.key.partition(".")[2]
        if not setting.shared or component.kind not in ("bonus", "memory"):
            return True
        if component.name != "none" and option in self.inspector.check(component, {}).options:
            return True
        return option not in self._options_of_any(component.kind)  # then it is a misspelling

    def _options_of_any(self, kind: str) -> set[str]:
        rows = (getattr(row, kind).get("name") for row in self.params.values.methods.values())
        names = {*registry.BUILT_IN[kind], *(name for name in rows if ":" in str(name))}
        checks = (self.inspector.check(registry.find(kind, name), {}) for name in names)
        return {option for checked in checks for option in checked.options}

    def _component(
        self, kind: str, chosen: Chosen, facts: EnvFacts | None = None
    ) -> Checked | None:
        settings = _within(kind, chosen)
        name = settings.pop("name", None)
        if name is None or name.value is None:
            for setting in settings.values():
                if not setting.shared:
                    raise setting.error(f"this method has no {kind}.")
            return None
        component = self._find(kind, name)
        try:
            settings = {key: s for key, s in settings.items() if self._applies(component, s)}
            options = {key: setting.value for key, setting in settings.items()}
            if facts is not None and options.get("size") == "full":
                if facts.full_stack is None:
                    raise OptionError("size", "this task has no known full length. Give a number.")
                options["size"] = facts.full_stack
            return self.inspector.check(component, options)
        except OptionError as error:
            # A complaint about several options goes to the last one that it names.
            named = [s for key, s in settings.items() if key in error.problem and not error.key]
            culprit = settings.get(error.key.partition(".")[0]) or (named[-1] if named else name)
            raise culprit.error(error.problem) from None

    def _evaluation(self, chosen: Chosen, env: Checked) -> dict[str, Any] | None:
        settings = _within("evaluate", chosen)
        if not settings:
            return None
        culprit = list(settings.values())[-1]
        try:
            parsed = registry.parse(EvaluateOptions, {key: s.value for key, s in settings.items()})
            component = registry.find("env", env.name)
            variants = [self.inspector.check(component, env.options | c) for c in parsed.envs]
        except OptionError as error:
            raise settings.get(error.key, culprit).error(str(error)) from None
        pairs = zip(parsed.envs, variants, strict=True)
        envs = [{key: variant.options[key] for key in changes} for changes, variant in pairs]
        return parsed.model_dump() | {"envs": envs}

    def resolve(
        self,
        task: str,
        method: str,
        extra: Iterable[Setting] = (),
        layer: tuple[Layer, Location] | None = None,
        tuned: bool = True,
    ) -> RunConfig:
        """The config of seed 0."""
        chosen = self._choose(task, method, layer, list(extra), tuned)
        env = self._component("env", chosen)
        if env is None:
            raise chosen["env.name"].error("needs a name.")
        parts = {"env": env} | {
            kind: checked
            for kind in ("agent", "bonus", "memory", "stack")
            if (checked := self._component(kind, chosen, env.facts if kind == "stack" else None))
        }
        where = self.params.file.where(("methods", method))
        if problem := _mismatch(parts):
            raise UserError(f"{where}: on {task}, {problem}")
        if "steps" not in chosen:
            raise UserError(f"{where}: has no steps on {task}. Set them in the scale.")
        scalars = {key: _scalar(chosen[key]) for key in SCALARS if key in chosen}
        sections = {kind: {"name": part.name} | part.options for kind, part in parts.items()}
        rest = {
            "task": task,
            "method": method,
            "seed": 0,
            "evaluate": self._evaluation(chosen, env),
        }
        return RunConfig.model_validate(scalars | sections | rest)


def _within(section: str, chosen: Chosen) -> Chosen:
    prefix = f"{section}."
    return {key.removeprefix(prefix): s for key, s in chosen.items() if key.startswith(prefix)}


def _scalar(setting: Setting) -> Any:
    try:
        if setting.value is None or isinstance(setting.value, bool):
            raise setting.error(f"can't be {setting.value}.")
        return getattr(Settings.model_validate({setting.key: setting.value}), setting.key)
    except ValidationError as error:
        raise setting.error(first_problem(error, Settings)[1]) from None


def _mismatch(parts: dict[str, Checked]) -> str | None:
    """Why these components can't work together, if they can't."""
    facts, agent, bonus, stack = (
        parts["env"].facts,
        parts["agent"],
        parts["bonus"],
        parts.get("stack"),
    )
    assert facts is not None
    if bonus.needs_memory and "memory" not in parts:
        return f"bonus '{bonus.name}' needs a memory: {', '.join(registry.BUILT_IN['memory'])}."
    if "memory" in parts and not bonus.needs_memory:
        return f"bonus '{bonus.name}' reads no memory. Remove the memory, or use rnd or cfn."
    if bonus.name == "counts" and bonus.options["over"] == "states" and not facts.hidden_state:
        return "there is no hidden state to count. Set bonus.over to observations."
    if agent.name == "sac" and stack:
        return "agent sac reads no stack. Use ppo or q."
    if agent.name == "q" and not (stack and facts.discrete and bonus.name == "none"):
        return "agent q needs a stack, discrete actions and no bonus. Use ppo otherwise."
    transformer = stack and stack.options["reader"] == "transformer" and agent.name == "ppo"
    if transformer and agent.options["width"] % 4:
        return "agent.width must be a multiple of 4, the transformer's number of heads."
    return None
