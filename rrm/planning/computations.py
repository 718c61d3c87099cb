"""Finds a plan's computations. Like a run, each lives in a folder named by what it does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from toolz import groupby

from rrm.config import components, registry
from rrm.config.errors import OptionError, UserError, suggestion
from rrm.config.params import EXPLORATION
from rrm.config.run import Section
from rrm.config.settings import Setting
from rrm.identity.computations import computation_hash
from rrm.identity.declared import declared_digest
from rrm.identity.identities import Identities
from rrm.planning.grid import Planner
from rrm.planning.layers import DEFAULT
from rrm.planning.resolve import Resolver
from rrm.records.plan import (
    BONUS_MAP,
    MOVIE,
    STACK_CONTENTS,
    TASK,
    PlannedComputation,
    PlannedCondition,
)

Conditions = list[PlannedCondition]
SHOWN_LENGTH = 6  # of the maze whose stacks are pictured
GROUP_OF = {"stack-cost": "stacking", "stack-theory": "stacking"}  # others have their own name


def _distinct_tasks(conditions: Conditions, options: Section) -> Conditions:
    """A stack's score has no use for a random policy's, so its task's variants share one."""

    def task(condition: PlannedCondition) -> tuple[str, int, str]:
        config = condition.config
        return config.task, config.rung, "" if config.stack else str(config.env)

    return [same[0] for same in groupby(task, conditions).values()]


def _on_its_tasks(conditions: Conditions, options: Section) -> Conditions:
    shown = [x for x in conditions if x.group == EXPLORATION and x.config.task in options["envs"]]
    if options.get("every_rung"):
        return shown
    return list({(x.config.task, x.config.method): x for x in shown}.values())


def _players(conditions: Conditions, options: Section) -> Conditions:
    named = [x for x in conditions if x.config.method in (options["methods"] or [x.config.method])]
    return _on_its_tasks([x for x in named if options["rung"] in (None, x.config.rung)], options)


def _on_one_maze(conditions: Conditions, options: Section) -> Conditions:
    mazes = [x for x in conditions if x.config.env["name"] == "tmaze" and x.config.stack]
    if not mazes:
        return []
    nearest = min(mazes, key=lambda maze: abs(maze.config.env["length"] - SHOWN_LENGTH))
    return [x for x in mazes if (x.panel, x.point) == (nearest.panel, nearest.point)]


# These, and their subclasses, are made for some conditions. All but the first read a run's weights.
SUBJECTS: dict[str, Callable[[Conditions, Section], Conditions]] = {
    TASK: _distinct_tasks,
    BONUS_MAP: _on_its_tasks,
    MOVIE: _players,
    STACK_CONTENTS: _on_one_maze,
}


@dataclass(frozen=True)
class Request:
    """This is a computation that has no hash yet."""

    name: str
    options: Section
    subject: dict[str, Any]
    reads: PlannedCondition | None = None  # whose first seed's weights it reads

    def identify(self, identities: Identities) -> PlannedComputation:
        subject = dict(self.subject)
        if self.reads:
            (first,) = identities.runs(replace(self.reads, seeds=1))
            subject["run"] = str(first.directory)
        try:
            declared = declared_digest([("computation", self.options)])
            found = computation_hash(
                self.options, subject, identities.task, identities.invocation, declared
            )
        except OptionError as error:
            raise UserError(f"The computation {self.name}: {error.problem}") from None
        return PlannedComputation(self.name, self.options, subject, found)


def sections(planner: Planner) -> dict[str, Section]:
    """Return the complete options of each computation that the scale has, by label."""
    params = planner.params
    chosen = {x: {"name": Setting("name", x, DEFAULT)} for x in registry.BUILT_IN["computation"]}
    for name, scale in planner.layers.scales.items():
        for label, given in scale.computations.items():
            at = f"scales.{name}.computations.{label}"
            if label not in chosen and "name" not in given:
                own = "For one of your own, give its `name`, as in my_module:MyClass."
                raise params.file.error(at, f"unknown key. {suggestion(label, chosen)} {own}")
            written = {k: Setting(k, x, params.file.where(f"{at}.{k}")) for k, x in given.items()}
            chosen[label] = chosen.get(label, {}) | written
    return {k: Resolver(params).section("computation", k, x) for k, x in chosen.items()}


def _place(condition: PlannedCondition) -> dict[str, Any]:
    config = condition.config
    return {"task": config.task, "rung": config.rung} if config.rung else {"task": config.task}


def _of_tasks(label: str, options: Section, conditions: Conditions) -> Iterator[Request]:
    """Where a rung has several variants of its task, each is named by how it differs."""
    usual: dict[str, Section] = {}
    for condition in conditions:
        subject, env = _place(condition), condition.config.env
        first = usual.setdefault(str(subject), env)
        variant = "_".join(f"{key}-{x}" for key, x in env.items() if first.get(key) != x)
        if variant:
            subject["variant"] = variant
        yield Request(label, options, subject | {"env": env})


def requests_for(label: str, options: Section, conditions: Conditions) -> Iterator[Request]:
    """Yield those of one computation."""
    family = components.family("computation", options["name"])
    if family not in SUBJECTS:
        yield Request(label, options, {})
    elif family == TASK:
        yield from _of_tasks(label, options, SUBJECTS[family](conditions, options))
    else:
        for condition in SUBJECTS[family](conditions, options):
            subject = _place(condition) | {"method": condition.config.method}
            yield Request(label, options, subject, condition)


def requests(planner: Planner, conditions: Conditions) -> Iterator[Request]:
    groups = set(planner.groups)
    # Narrowing to some tasks or methods leaves out the poster's facts, unless it keeps its runs.
    if (planner.tasks or planner.methods) and all(x.group != "stacking" for x in conditions):
        groups.discard("stacking")
    for label, options in sections(planner).items():
        if label in SUBJECTS or GROUP_OF.get(label, label) in groups:
            yield from requests_for(label, options, conditions)
