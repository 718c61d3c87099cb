"""Decides which setting wins for a method on a task. Each layer replaces keys of those before."""

from functools import cache

from rrm.config import components, live, registry
from rrm.config.choices import Choices, choices_file
from rrm.config.errors import OptionError
from rrm.config.params import Layer, Params
from rrm.config.settings import Setting, flatten, row_settings

Chosen = dict[str, Setting]  # by key, the one that was written last coming last
Placed = tuple[Layer, str]  # with its key in params.yaml
DEFAULT = "default"  # the origin of a value that nothing sets


class Layers:
    def __init__(self, params: Params, scale: str, origin: str) -> None:
        self.params = params
        self.scales = params.lineage(scale, origin)
        lenders = {row: x for row in params.values.methods if (x := params.of_row(row, "tuned_as"))}
        self.choices = Choices(cells=params.choices(list(self.scales)), lenders=lenders)
        # A large plan merges the same blocks thousands of times.
        self.row = cache(lambda method: row_settings(params, method))
        self._general = cache(self._task_and_scale_settings)

    def for_agent(self, agent: str, layers: list[Placed]) -> list[Setting]:
        """Flatten each layer, and then its block for this family of agents."""
        settings = []
        for layer, at in layers:
            settings += flatten(self.params, layer, at, shared=True)
            if agent in registry.BUILT_IN["agent"]:
                block = getattr(layer, agent)
                settings += flatten(self.params, block, f"{at}.{agent}", shared=True)
        return settings

    def _task_and_scale_settings(self, task: str, agent: str) -> list[Setting]:
        entries = self.params.values.envs
        layers: list[Placed] = [(entries[task], f"envs.{task}")] if task in entries else []
        for name, scale in self.scales.items():
            layers.append((scale.set, f"scales.{name}.set"))
            for key in (registry.suite_of(task), task):
                if key in scale.envs:
                    layers.append((scale.envs[key], f"scales.{name}.envs.{key}"))
        return self.for_agent(agent, layers)

    def agent_of(self, method: str) -> str:
        """Return the family of a row's agent."""
        return self._family(method, _merged(self.row(method)))

    def _family(self, method: str, own: Chosen) -> str:
        if "agent.name" not in own:
            raise self.params.file.error(f"methods.{method}", "needs an agent: ppo, sac or q.")
        try:
            return components.family("agent", named("agent", own["agent.name"]))
        except OptionError as error:
            raise own["agent.name"].error(error.problem) from None

    def rungs(self, task: str, wanted: list[int]) -> list[int]:
        """Return these rungs, with a task's top rung standing in for any that it lacks."""
        entry = self.params.values.envs.get(task)
        top = len(entry.ladder) if entry else 0
        return list(dict.fromkeys(min(rung, top) for rung in wanted))

    def _rung(self, task: str, rung: Setting) -> list[Setting]:
        entries = self.params.values.envs
        ladder = [{}, *(entries[task].ladder if task in entries else [])]
        number = rung.scalar()
        if number >= len(ladder):
            has = f"has rungs 0 to {len(ladder) - 1}" if ladder[1:] else "has no ladder"
            raise rung.error(f"{task} {has}. Add rungs under envs.{task}.ladder in params.yaml.")
        at = f"envs.{task}.ladder.{number - 1}"
        where = self.params.file.where
        return [Setting(f"env.{key}", x, where(f"{at}.{key}")) for key, x in ladder[number].items()]

    def _tuned(
        self,
        task: str,
        method: str,
        panel: str,
        names: list[str],
        general: Chosen,
        seed: int | None,
    ) -> list[Setting]:
        """Values that were tuned for another agent or bonus don't carry over."""
        choice = self.choices.of(task, method, panel)
        if choice is None or [choice.agent, choice.bonus] != [*map(live.without_token, names)]:
            return []
        origin = f"{choices_file(choice.scale)}: {self.choices.name_for(task, method, panel)}"
        standing = choice.still_standing({key: x.value for key, x in general.items()}, seed)
        return [Setting(key, value, f"{origin}: {key}") for key, value in standing.items()]

    def merge(
        self,
        task: str,
        method: str,
        extra: list[Setting],
        panel: list[Placed],
        tuned: bool,
        label: str = "",
        seed: int | None = None,
    ) -> Chosen:
        """Return the settings that win. `panel` is what the panel of this `label` sets.

        With a `seed` the tuned values are that seed's, and otherwise the single best.
        """
        params, row = self.params, self.row(method)
        no_bonus = Setting("bonus.name", "none", DEFAULT)
        own = _merged([no_bonus], row, extra)
        agent = self._family(method, own)
        names = [named("agent", own["agent.name"]), named("bonus", own["bonus.name"])]

        origin = params.file.where(f"envs.{task}") if task in params.values.envs else "env"
        general = self._general(task, agent)
        chosen = self._tuned(task, method, label, names, _merged(general), seed) if tuned else []
        below = [[Setting("env.name", task, origin), no_bonus], general]
        above = [chosen, row, self.for_agent(agent, panel), extra]
        rung = _merged(*below, *above).get("rung")
        return _merged(*below, self._rung(task, rung) if rung else [], *above)


def _merged(*layers: list[Setting]) -> Chosen:
    chosen: Chosen = {}
    for layer in layers:
        for setting in layer:
            chosen.pop(setting.key, None)
            chosen[setting.key] = setting
    return chosen


def named(kind: str, name: Setting) -> str:
    try:
        return registry.find(kind, name.value)
    except OptionError as error:
        raise name.error(error.problem) from None
