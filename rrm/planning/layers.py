"""Which setting wins for a method on a task. Each layer replaces keys of those before it."""

from rrm.config import registry
from rrm.config.choices import choices_file, load_choices
from rrm.config.errors import OptionError
from rrm.config.params import Layer, Params
from rrm.config.settings import Setting, flatten
from rrm.planning.identity import describe
from rrm.planning.probe import Probe

Chosen = dict[str, Setting]  # by key, the one that was written last coming last
Placed = tuple[Layer, str]  # with its key in params.yaml


class Layers:
    def __init__(self, params: Params, scale: str, origin: str, probe: Probe) -> None:
        self.params, self.probe = params, probe
        self.scales = params.lineage(scale, origin)
        self.choices = load_choices(params.root, list(self.scales))

    def for_agent(self, agent: str, layers: list[Placed]) -> list[Setting]:
        """A layer's block for one agent also serves that agent's subclasses."""
        blocks = (
            block
            for layer, at in layers
            for block in ((layer, at), (getattr(layer, agent, None), f"{at}.{agent}"))
        )
        return [x for block, at in blocks if block for x in flatten(self.params, block, at, True)]

    def _general(self, task: str) -> list[Placed]:
        entries = self.params.values.envs
        layers: list[Placed] = [(entries[task], f"envs.{task}")] if task in entries else []
        for name, scale in self.scales.items():
            layers.append((scale.set, f"scales.{name}.set"))
            if task in scale.envs:
                layers.append((scale.envs[task], f"scales.{name}.envs.{task}"))
        return layers

    def rungs(self, task: str, wanted: list[int]) -> list[int]:
        """A task's top rung stands in for any that it lacks."""
        entry = self.params.values.envs.get(task)
        return list(dict.fromkeys(min(x, len(entry.ladder) if entry else 0) for x in wanted))

    def _rung(self, task: str, rung: Setting) -> list[Setting]:
        entries, number = self.params.values.envs, rung.scalar()
        ladder = [{}, *(entries[task].ladder if task in entries else [])]
        if number >= len(ladder):
            has = f"has rungs 0 to {len(ladder) - 1}" if ladder[1:] else "has no ladder"
            raise rung.error(f"{task} {has}. Add rungs under envs.{task}.ladder in params.yaml.")
        at = f"envs.{task}.ladder.{number - 1}"
        where = self.params.file.where
        return [Setting(f"env.{key}", x, where(f"{at}.{key}")) for key, x in ladder[number].items()]

    def _tuned(
        self, task: str, method: str, panel: str, names: list[str], general: Chosen
    ) -> list[Setting]:
        """Values that were tuned for another agent or bonus don't carry over."""
        choice = self.choices.of(task, self.params.values.methods[method].tuned_as or method, panel)
        if choice is None or [choice.agent, choice.bonus] != names:
            return []
        origin = f"{choices_file(choice.scale)}: {task}/{method}"
        standing = choice.still_standing({key: x.value for key, x in general.items()})
        return [Setting(key, value, f"{origin}: {key}") for key, value in standing.items()]

    def merge(
        self,
        task: str,
        method: str,
        extra: list[Setting],
        panel: list[Placed],
        tuned: bool,
        label: str = "",
    ) -> Chosen:
        """`panel` is what the panel of this `label` sets."""
        params = self.params
        row = flatten(params, params.values.methods[method], f"methods.{method}")
        no_bonus = Setting("bonus.name", "none", "bonus")
        own = _merged([no_bonus], row, extra)
        if "agent.name" not in own:
            raise params.file.error(f"methods.{method}", "needs an agent: ppo, sac or q.")
        names = [named("agent", own["agent.name"]), named("bonus", own["bonus.name"])]
        try:
            agent = self.probe.ask(describe("agent", names[0]))["family"]
        except OptionError as error:
            raise own["agent.name"].error(error.problem) from None

        origin = params.file.where(f"envs.{task}") if task in params.values.envs else "env"
        defaults = [Setting("env.name", task, origin), no_bonus]
        general = self.for_agent(agent, self._general(task))
        chosen = self._tuned(task, method, label, names, _merged(general)) if tuned else []
        below, above = [defaults, general], [chosen, row, self.for_agent(agent, panel), extra]
        rung = _merged(*below, *above).get("rung")
        return _merged(*below, self._rung(task, rung) if rung else [], *above)


def _merged(*layers: list[Setting]) -> Chosen:
    chosen: Chosen = {}
    for setting in (setting for layer in layers for setting in layer):
        chosen.pop(setting.key, None)
        chosen[setting.key] = setting
    return chosen


def named(kind: str, name: Setting) -> str:
    try:
        return registry.find(kind, name.value)
    except OptionError as error:
        raise name.error(error.problem) from None
