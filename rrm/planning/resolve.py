"""Turns the settings that won into one validated RunConfig."""

from collections.abc import Iterator
from typing import Any

from rrm.config import components, registry
from rrm.config.errors import OptionError, parse
from rrm.config.params import Evaluation, Params
from rrm.config.run import RunConfig, Section
from rrm.config.schemas.base import BonusOptions
from rrm.config.settings import SCALARS, Setting, leaves
from rrm.planning.layers import DEFAULT, Chosen, named

MOST_ITERATIONS = 2**31 - 1  # a program counts them in 32 bits


def _within(prefix: str, chosen: Chosen) -> Chosen:
    start = f"{prefix}."
    return {key.removeprefix(start): x for key, x in chosen.items() if key.startswith(start)}


def _without(prefix: str, chosen: Chosen) -> Chosen:
    return {key: x for key, x in chosen.items() if not key.startswith(f"{prefix}.")}


def _shared(chosen: Chosen) -> Chosen:
    return {key: setting for key, setting in chosen.items() if setting.shared}


class Resolver:
    """This resolves one config, and notes where each of its values was written."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self.origins: dict[str, str] = {}  # by `--set` key

    def _all_of_kind(self, kind: str) -> Iterator[str]:
        """Yield the built-in bonuses or memories, and then the users' that any row names."""
        yield from registry.BUILT_IN[kind]
        for row in self.params.values.methods.values():
            for key, name in (*leaves("bonus", row.bonus), *leaves("memory", row.memory)):
                its_kind = "memory" if key.endswith("memory.name") else "bonus"
                if key.endswith(".name") and its_kind == kind and ":" in str(name):
                    yield registry.find(kind, name)

    def _applies(self, kind: str, name: str, option: str, setting: Setting) -> bool:
        """A setting for many methods skips the bonuses and memories that lack its option."""
        if not setting.shared or kind not in ("bonus", "memory"):
            return True
        if name != "none" and option in components.describe(kind, name).options:
            return True
        # One that nothing has is a misspelling, which validation then names.
        return not any(
            option in components.describe(kind, x).options for x in self._all_of_kind(kind)
        )

    def _defaults(self, kind: str, name: str) -> Chosen:
        description = components.describe(kind, name)
        written = self.params.values.defaults.get(description.family, {})
        where = self.params.file.where
        return {
            option: Setting(option, value, where(f"defaults.{description.family}.{option}"))
            for option, value in written.items()
            if description.inherits(option)
        }

    def section(self, kind: str, key: str, given: Chosen, env: Section | None = None) -> Any:
        """Return the complete section under `key`, or None if nothing names a component."""
        settings = dict(given)
        name_setting = settings.pop("name", None)
        if name_setting is None or name_setting.value is None:
            misplaced = [setting for setting in settings.values() if not setting.shared]
            if misplaced:
                raise misplaced[0].error(f"this method has no {kind}.")
            return None
        name = named(kind, name_setting)
        try:
            applying = {k: x for k, x in settings.items() if self._applies(kind, name, k, x)}
            settings = self._defaults(kind, name) | applying
            section = {"name": name} | {
                option: settings[option].value for option in sorted(settings)
            }
            if env is not None and section.get("size") == "full":
                section["size"] = _full_stack(env)
            section = components.complete(kind, section)
        except OptionError as error:
            # A complaint about several options goes to the last one that it names.
            blamed = [x for k, x in settings.items() if k in error.problem and not error.key]
            culprit = settings.get(error.key.partition(".")[0]) or [name_setting, *blamed][-1]
            raise culprit.error(error.problem) from None
        for option, setting in ({"name": name_setting} | settings).items():
            self.origins[f"{key}.{option}"] = setting.origin
        return section

    def _part(self, key: str, own: Chosen, chosen: Chosen) -> Section:
        """Settings for many methods reach each part, but for how the whole bonus is valued."""
        whole = BonusOptions.model_fields
        if "name" not in own:
            label = key.rpartition(".")[2]
            raise next(iter(own.values())).error(f"the bonus has no part '{label}'.")
        misplaced = [x for option, x in own.items() if option in whole and option != "scale"]
        if misplaced:
            raise misplaced[0].error("belongs to the whole bonus, and not to a part.")
        for_all = _without("of", _shared(_within("bonus", chosen)))
        for_parts = {k: x for k, x in for_all.items() if k not in whole and k != "name"}
        bonus = {"scale": Setting("scale", 1, DEFAULT)} | for_parts | _without("memory", own)
        memory = _shared(_within("memory", chosen)) | _within("memory", own)
        return {
            "bonus": self._bonus(key, bonus, chosen),
            "memory": self.section("memory", f"{key}.memory", memory),
        }

    def _bonus(self, key: str, settings: Chosen, chosen: Chosen) -> Any:
        written = _within("of", settings)
        labels = dict.fromkeys(option.partition(".")[0] for option in written)
        parts = {x: self._part(f"{key}.of.{x}", _within(x, written), chosen) for x in labels}
        section = self.section("bonus", key, _without("of", settings))
        return section | {"of": parts} if section and parts else section

    def _evaluation(self, settings: Chosen, env: Section) -> Section | None:
        if not settings:
            return None
        try:
            parsed = parse(Evaluation, {key: x.value for key, x in settings.items()})
            tasks = [components.complete("env", env | changes) for changes in parsed.envs]
        except OptionError as error:
            raise settings.get(error.key, [*settings.values()][-1]).error(str(error)) from None
        self.origins |= {f"evaluate.{key}": x.origin for key, x in settings.items()}
        pairs = zip(parsed.envs, tasks, strict=True)
        return parsed.model_dump() | {"envs": [{k: task[k] for k in keys} for keys, task in pairs]}

    def config(self, task: str, method: str, chosen: Chosen) -> RunConfig:
        """Return the config of seed 0."""
        env = self.section("env", "env", _within("env", chosen))
        if env is None:
            raise chosen["env.name"].error("needs a name.")
        if "steps" not in chosen:
            problem = f"has no steps on {task}. Set them in its row, or in the scale."
            raise self.params.file.error(f"methods.{method}", problem)
        scalars = {key: chosen[key] for key in SCALARS if key in chosen}
        self.origins |= {key: setting.origin for key, setting in scalars.items()}
        config = RunConfig(
            task=task,
            method=method,
            seed=0,
            **{key: setting.scalar() for key, setting in scalars.items()},
            env=env,
            agent=self.section("agent", "agent", _within("agent", chosen)),
            bonus=self._bonus("bonus", _within("bonus", chosen), chosen),
            memory=self.section("memory", "memory", _within("memory", chosen)),
            stack=self.section("stack", "stack", _within("stack", chosen), env),
            evaluate=self._evaluation(_within("evaluate", chosen), env),
        )
        most = MOST_ITERATIONS * config.agent["num_envs"] * config.agent["rollout"]
        if config.steps > most:
            raise chosen["steps"].error(
                f"is past the limit of {most:,}, which is {MOST_ITERATIONS:,} rollouts. "
                "Lower it, or raise agent.num_envs or agent.rollout."
            )
        return config


def _full_stack(env: Section) -> int:
    size = components.options_of("env", env).full_stack
    if size is None:
        raise OptionError("size", "this task has no known full length. Give a number.")
    return int(size)
