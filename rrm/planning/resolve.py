"""From the settings that won to one validated RunConfig."""

from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError, parse
from rrm.config.params import Evaluation, Params
from rrm.config.run import RunConfig, Section
from rrm.config.schemas.base import BonusOptions
from rrm.config.settings import SCALARS, Setting, leaves
from rrm.planning.identity import describe
from rrm.planning.layers import Chosen, named
from rrm.planning.probe import Probe, Question

MOST_ITERATIONS = 2**31 - 1  # a program counts them in 32 bits


def validate(kind: str, section: Section) -> Question:
    return Question("components:validate", [kind, section])


def _within(prefix: str, chosen: Chosen) -> Chosen:
    start = f"{prefix}."
    return {key.removeprefix(start): x for key, x in chosen.items() if key.startswith(start)}


class Resolver:
    def __init__(self, params: Params, probe: Probe) -> None:
        self.params, self.probe = params, probe
        # The users' bonuses and memories that any row names, as parts too.
        self._own: dict[str, list[str]] = {"bonus": [], "memory": []}
        for row in params.values.methods.values():
            for key, name in (*leaves("bonus", row.bonus), *leaves("memory", row.memory)):
                if key.endswith(".name") and ":" in str(name):
                    self._own["memory" if key.endswith("memory.name") else "bonus"].append(name)

    def _options(self, kind: str, name: Any) -> list[str]:
        return self.probe.ask(describe(kind, registry.find(kind, name)))["options"]

    def _applies(self, kind: str, name: str, option: str, setting: Setting) -> bool:
        """A setting for many methods skips the bonuses and memories that lack its option."""
        if not setting.shared or kind not in ("bonus", "memory"):
            return True
        if name != "none" and option in self._options(kind, name):
            return True
        others = [*registry.BUILT_IN[kind], *self._own[kind]]
        return not any(option in self._options(kind, other) for other in others)  # a misspelling

    def component(self, kind: str, settings: Chosen, full_stack: int | None = None) -> Any:
        """What `rrm.probing.components.validate` says of it, or None if nothing names one."""
        settings = dict(settings)
        name_setting = settings.pop("name", None)
        if name_setting is None or name_setting.value is None:
            for setting in settings.values():
                if not setting.shared:
                    raise setting.error(f"this method has no {kind}.")
            return None
        name = named(kind, name_setting)
        try:
            traced = self.probe.ask(describe(kind, name))["traced"]
            settings = {k: x for k, x in settings.items() if self._applies(kind, name, k, x)}
            section = {"name": name} | {key: settings[key].value for key in sorted(settings)}
            if kind == "stack" and section.get("size") == "full":
                if full_stack is None:
                    raise OptionError("size", "this task has no known full length. Give a number.")
                section["size"] = full_stack
            found = self.probe.ask(validate(kind, section))
            if name not in registry.BUILT_IN[kind] and not registry.is_outside(name):
                fixed = {key: x for key, x in found["section"].items() if key not in traced}
                self.probe.ask(Question("components:check", [kind, section], [kind, fixed]))
        except OptionError as error:
            # A complaint about several options goes to the last one that it names.
            blamed = [x for key, x in settings.items() if key in error.problem and not error.key]
            culprit = settings.get(error.key.partition(".")[0]) or [name_setting, *blamed][-1]
            raise culprit.error(error.problem) from None
        return found

    def _section(self, kind: str, settings: Chosen, full_stack: int | None = None) -> Any:
        return (self.component(kind, settings, full_stack) or {}).get("section")

    def _bonus(self, settings: Chosen, chosen: Chosen) -> Any:
        """Settings for many methods reach each part, but for how the whole bonus is valued."""
        parts, found = _within("of", settings), {}
        whole = BonusOptions.model_fields
        shared = {k: x for k, x in _within("bonus", chosen).items() if x.shared and k not in whole}
        shared = {key: x for key, x in shared.items() if not key.startswith(("of.", "name"))}
        for label in dict.fromkeys(key.partition(".")[0] for key in parts):
            own = _within(label, parts)
            if "name" not in own:
                raise next(iter(own.values())).error(f"the bonus has no part '{label}'.")
            for key in own.keys() & whole.keys() - {"scale"}:
                raise own[key].error("belongs to the whole bonus, and not to a part.")
            memory = {k: x for k, x in _within("memory", chosen).items() if x.shared}
            bonus = {key: x for key, x in own.items() if not key.startswith("memory.")}
            found[label] = {
                "bonus": self._bonus({"scale": Setting("", 1, "")} | shared | bonus, chosen),
                "memory": self._section("memory", memory | _within("memory", own)),
            }
        section = self._section(
            "bonus", {k: x for k, x in settings.items() if not k.startswith("of.")}
        )
        return section and section | ({"of": found} if found else {})

    def _evaluation(self, settings: Chosen, env: Section) -> Section | None:
        if not settings:
            return None
        try:
            parsed = parse(Evaluation, {key: x.value for key, x in settings.items()})
            tasks = [self.probe.ask(validate("env", env | x))["section"] for x in parsed.envs]
        except OptionError as error:
            raise settings.get(error.key, [*settings.values()][-1]).error(str(error)) from None
        pairs = zip(parsed.envs, tasks, strict=True)
        return parsed.model_dump() | {"envs": [{k: task[k] for k in keys} for keys, task in pairs]}

    def config(self, task: str, method: str, chosen: Chosen) -> RunConfig:
        """That of seed 0."""
        if (env := self.component("env", _within("env", chosen))) is None:
            raise chosen["env.name"].error("needs a name.")
        if "steps" not in chosen:
            problem = f"has no steps on {task}. Set them in its row, or in the scale."
            raise self.params.file.error(f"methods.{method}", problem)
        config = RunConfig(
            task=task,
            method=method,
            seed=0,
            **{key: chosen[key].scalar() for key in SCALARS if key in chosen},
            env=env["section"],
            agent=self._section("agent", _within("agent", chosen)),
            bonus=self._bonus(_within("bonus", chosen), chosen),
            memory=self._section("memory", _within("memory", chosen)),
            stack=self._section("stack", _within("stack", chosen), env["full_stack"]),
            evaluate=self._evaluation(_within("evaluate", chosen), env["section"]),
        )
        most = MOST_ITERATIONS * config.agent["num_envs"] * config.agent["rollout"]
        if config.steps > most:
            raise chosen["steps"].error(
                f"is past the limit of {most:,}, which is {MOST_ITERATIONS:,} rollouts. "
                "Lower it, or raise agent.num_envs or agent.rollout."
            )
        return config
