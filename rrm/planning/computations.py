"""Which computations a plan has. Like a run, each lives in a folder named by what it does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from toolz import groupby

from rrm.config import registry
from rrm.config.errors import suggestion
from rrm.config.params import EXPLORATION
from rrm.config.run import Section
from rrm.config.settings import Setting
from rrm.planning.grid import Planner
from rrm.planning.identity import Identities
from rrm.planning.probe import Probe, Question
from rrm.records.hashing import digest, package_versions
from rrm.records.plan import PlannedComputation, PlannedCondition

TASK, BONUS_MAP, STACK_CONTENTS = "task", "bonus-map", "stack-contents"
SHOWN_LENGTH = 6  # of the maze whose stacks are pictured
GROUP_OF = {"stack-cost": "stacking", "stack-theory": "stacking"}  # others have their own name


def _distinct_tasks(conditions: list[PlannedCondition], options: Section) -> list[PlannedCondition]:
    """A stack's score has no use for a random policy's, so its task's variants share one."""

    def task(condition: PlannedCondition) -> tuple[str, int, str]:
        return (
            condition.config.task,
            condition.config.rung,
            "" if condition.config.stack else str(condition.config.env),
        )

    return [same[0] for same in groupby(task, conditions).values()]


def _on_last_rungs(conditions: list[PlannedCondition], options: Section) -> list[PlannedCondition]:
    shown = (c for c in conditions if c.group == EXPLORATION and c.config.task in options["envs"])
    return [
        *{
            (condition.config.task, condition.config.method): condition for condition in shown
        }.values()
    ]


def _on_one_maze(conditions: list[PlannedCondition], options: Section) -> list[PlannedCondition]:
    mazes = [
        condition
        for condition in conditions
        if condition.config.env["name"] == "tmaze" and condition.config.stack
    ]
    nearest = sorted(
        mazes, key=lambda condition: abs(condition.config.env["length"] - SHOWN_LENGTH)
    )
    return [c for c in mazes if (c.panel, c.point) == (nearest[0].panel, nearest[0].point)]


# These, and their subclasses, are made for some of the cells. The last two read a run's weights.
SUBJECTS: dict[str, Callable[[list[PlannedCondition], Section], list[PlannedCondition]]] = {
    TASK: _distinct_tasks,
    BONUS_MAP: _on_last_rungs,
    STACK_CONTENTS: _on_one_maze,
}


@dataclass(frozen=True)
class Request:
    """A computation that has no identity yet."""

    name: str
    options: Section
    subject: dict[str, Any]
    reads: PlannedCondition | None = None  # whose first seed's weights it reads

    def identify(self, identities: Identities) -> PlannedComputation:
        run = {"run": str(identities.runs(self.reads)[0].directory)} if self.reads else {}
        found = computation_hash(identities.probe, self.options, self.subject | run)
        return PlannedComputation(self.name, self.options, self.subject | run, found)


def computation_hash(probe: Probe, options: Section, subject: dict[str, Any]) -> str:
    """Labels and names are no part of it. A task counts by its options and its source."""
    named = [("computation", options), *([("env", subject["env"])] if "env" in subject else [])]
    parts: list[Any] = [subject.get("run", "").rpartition("-")[2], package_versions()]
    for kind, section in named:
        source = probe.ask(question := Question("sources:component", [kind, section["name"]]))
        parts += [source, probe.data_digest(question), sorted((section | {"name": ""}).items())]
    return digest(parts)


def sections(planner: Planner) -> dict[str, Section]:
    params, built_in = planner.params, registry.BUILT_IN["computation"]
    chosen = {name: {"name": Setting("name", name, name)} for name in built_in}
    for name, scale in planner.layers.scales.items():
        for label, given in scale.computations.items():
            at = f"scales.{name}.computations.{label}"
            if label not in chosen and "name" not in given:
                own = "For one of your own, give its `name`, as in my_module:MyClass."
                raise params.file.error(at, f"unknown key. {suggestion(label, chosen)} {own}")
            written = {k: Setting(k, x, params.file.where(f"{at}.{k}")) for k, x in given.items()}
            chosen[label] = chosen.get(label, {}) | written
    return {k: planner.resolver.component("computation", x)["section"] for k, x in chosen.items()}


def requests(planner: Planner, conditions: list[PlannedCondition]) -> Iterator[Request]:
    # Narrowing to some tasks or methods leaves out the poster's facts, unless it keeps its runs.
    narrowed = (planner.tasks or planner.methods) and all(c.group != "stacking" for c in conditions)
    groups = set(planner.groups) - ({"stacking"} if narrowed else set())
    for label, options in sections(planner).items():
        family = planner.identities.family("computation", options["name"])
        if label not in SUBJECTS and GROUP_OF.get(label, label) not in groups:
            continue
        if family not in SUBJECTS:
            yield Request(label, options, {})
        usual: dict[str, Section] = {}
        for condition in SUBJECTS[family](conditions, options) if family in SUBJECTS else ():
            config = condition.config
            place = {"task": config.task} | ({"rung": config.rung} if config.rung else {})
            if family == TASK:
                first = usual.setdefault(str(place), config.env)
                changed = (f"{key}-{x}" for key, x in config.env.items() if first.get(key) != x)
                place |= {"variant": variant} if (variant := "_".join(changed)) else {}
                yield Request(label, options, place | {"env": config.env})
            else:
                yield Request(label, options, place | {"method": config.method}, condition)
