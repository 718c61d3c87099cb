"""Plans one method against the baselines, on their tasks, rungs and budgets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rrm.analysis.baselines import BaselineSet, published_baselines
from rrm.analysis.comparability import unlike_settings
from rrm.analysis.results import Condition
from rrm.config.errors import UserError, suggestion
from rrm.config.params import ALL, EXPLORATION, FIGURE_4, MOST_RUNS, Params
from rrm.config.run import RunConfig
from rrm.config.settings import Setting
from rrm.identity.examine import task_digest_of
from rrm.identity.identities import Identities
from rrm.planning import computations
from rrm.planning.grid import Planner, selection_of
from rrm.planning.runs import planned_runs
from rrm.planning.tuning import outdated_choices
from rrm.records.plan import TASK, Baselines, ComparisonPlan, Plan, PlannedCondition

OFFER = "--retrain trains the baselines too, at your settings."
MOST_DEFAULT_SEEDS = 5
STAND_IN = "ppo"  # whose baselines an agent meets if it has none of its own


def _pinned(config: RunConfig, origin: str) -> list[Setting]:
    """Return its task and its budget, as settings that win over a method's row."""
    values = {f"env.{key}": x for key, x in config.env.items()} | {"steps": config.steps}
    return [Setting(key, value, origin) for key, value in values.items()]


@dataclass
class _Draft:
    planner: Planner
    identities: Identities
    method: str
    against: list[str] | None
    spreads: list[list[RunConfig]] = field(default_factory=list)  # one for each condition
    published: dict[str, Baselines] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    overridden: list[str] = field(default_factory=list)  # tasks on which params.yaml gives way

    def own(self, task: str) -> dict[int, list[RunConfig]]:
        """Return the method's configs on each rung, as params.yaml has them."""
        planner, asked = self.planner, self.planner.selection.rungs
        wanted = ({ALL: asked}, "--rungs") if asked else planner.inherited("rungs")
        rungs = planner.rungs(task, self.method, *wanted)
        return {x[0].rung: x for x in (planner.spread(task, self.method, x) for x in rungs)}

    def narrowed(self, methods: list[str]) -> list[str]:
        unknown = [name for name in self.against or [] if name not in methods]
        if unknown:
            known = suggestion(unknown[0], methods)
            raise UserError(f"--against: '{unknown[0]}' is no baseline. {known}")
        return [method for method in methods if method in (self.against or methods)]

    def _other_task(self, config: RunConfig, published: Condition) -> str:
        """Say why a config's task is not that of some published runs, or return ""."""
        theirs = {run.task_digest for run in published.runs}
        if None in theirs:
            return f"The published runs on {published.place} don't say how their task behaved."
        ours = task_digest_of(self.identities.task(config.env), self.identities.invocation)
        if theirs != {ours}:
            return f"Today's code of {published.place} is not what the published runs had."
        return ""

    def meet(self, task: str, found: BaselineSet, retrain: bool) -> bool:
        """Plan the method like the published runs. With `retrain`, only if it already is."""
        asked, own = self.planner.selection.rungs, self.own(task)
        top = max(condition.rung for condition in found.ladder)
        ladder = [x for x in found.ladder if not asked or x.rung in (min(y, top) for y in asked)]
        changes = [
            change
            for condition in ladder
            if condition.rung in own
            for change in unlike_settings(own[condition.rung][0], condition.config)
        ]
        absent = set(self.against or []) - set(found.methods)
        if retrain and (
            changes or absent or own.keys() != {condition.rung for condition in ladder}
        ):
            return False
        if not ladder:
            raise UserError(f"--rungs: none of these is published for {task}. {OFFER}")
        spreads = []
        for condition in ladder:
            pinned = _pinned(condition.config, f"the published runs on {condition.place}")
            try:
                spread = self.planner.spread(task, self.method, pinned)
            except UserError as error:
                raise UserError(f"{error} {OFFER}") from None
            problem = self._other_task(spread[0], condition)
            if problem and retrain:
                return False
            if problem:
                raise UserError(f"{problem} {OFFER}")
            spreads.append([x.model_copy(update={"rung": condition.rung}) for x in spread])
        self.spreads += spreads
        if changes:
            self.overridden.append(task)
            self.notes.append(
                f"On {task}, params.yaml differs from the published runs "
                f"({'; '.join(dict.fromkeys(changes))}). Theirs are used. {OFFER}"
            )
        folder, rungs = str(found.source.folder), [condition.rung for condition in ladder]
        self.published[task] = Baselines(folder, self.narrowed(found.methods), rungs)
        return True

    def retrain(self, task: str, agent: str, rows: list[str]) -> None:
        """The baselines get the method's task and budget, whatever their rows say."""
        named = self.planner.method_labels(self.against, "--against")
        methods = named or [row for row in rows if self.planner.layers.agent_of(row) == agent]
        methods = [method for method in methods if method != self.method]
        if not methods:
            raise UserError(f"{self.method} has no baseline on {task}. Name some with --against.")
        for rung, own in self.own(task).items():
            pinned = [
                Setting("rung", rung, "--rungs"),
                *_pinned(own[0], f"{self.method} on {task}"),
            ]
            self.spreads += [*(self.planner.spread(task, x, pinned) for x in methods), own]


def comparison_plan(params: Params, selection: Mapping[str, Any], identities: Identities) -> Plan:
    asked = selection_of(selection)
    if asked.groups or (asked.seeds or [])[1:]:
        raise UserError("A comparison takes one number of seeds, and no groups.")
    baseline_sets = published_baselines(params.root, asked.baselines)
    scale = asked.scale or next((x.source.plan.scale for x in baseline_sets.values()), None)
    planner = Planner(params, {"scale": scale, "rungs": asked.rungs}, flag="--")
    (method,) = planner.method_labels([str(asked.compare)], "--method")
    draft = _Draft(planner, identities, method, asked.methods)
    grids = [planner.grid(panel) for panel in planner.panels if panel.label == FIGURE_4]
    if not grids:
        raise UserError(
            f"A comparison takes its tasks from {FIGURE_4}, which {planner.scale} lacks."
        )
    grid = grids[0]
    chosen = planner.task_labels(asked.envs, "--env")

    family = planner.layers.agent_of(method)
    agent = family if family in ("ppo", "sac") else STAND_IN
    offered = {
        task: found
        for (task, its_agent), found in baseline_sets.items()
        if (its_agent, found.source.plan.scale) == (agent, planner.scale)
    }
    lacking = f"No baselines are published for {agent.upper()} at {planner.scale} scale on"
    tasks = chosen or [*offered] or grid.tasks
    bare = [task for task in tasks if task not in offered]
    if bare and not asked.retrain:
        known = f" There are some on {', '.join(offered)}." if offered else ""
        raise UserError(f"{lacking} {', '.join(bare)}.{known} {OFFER}")
    skipped = [task for task in grid.tasks if task not in tasks]
    if skipped and not chosen:
        draft.notes.append(f"{lacking} {', '.join(skipped)}. Name them with --env, and {OFFER}")
    for task in tasks:
        if task not in offered or not draft.meet(task, offered[task], asked.retrain):
            draft.retrain(task, agent, grid.methods)

    seeds = asked.seeds[0] if asked.seeds else min(grid.seed_schedule[0], MOST_DEFAULT_SEEDS)
    size = seeds * len(draft.spreads)
    if size > MOST_RUNS:
        raise UserError(f"--seeds: that makes {size:,} runs, past the limit of {MOST_RUNS:,}.")
    conditions = [
        PlannedCondition(EXPLORATION, FIGURE_4, spread, seeds) for spread in draft.spreads
    ]
    retrained = [
        condition for condition in conditions if condition.config.task not in draft.published
    ]
    summaries = (x for x in computations.requests(planner, retrained) if x.name == TASK)
    runs = planned_runs(params, identities, conditions)
    choices = planner.layers.choices
    used = {choices.name_for(x.config.task, x.config.method) for x in conditions}
    outdated = set(outdated_choices(params, planner.scale, used, identities))
    # Tuning follows params.yaml, so there it was for another task or budget.
    outdated |= {choices.name_for(task, method) for task in draft.overridden} & choices.cells.keys()
    return Plan(
        planner.scale,
        runs,
        [request.identify(identities) for request in summaries],
        asked.seeds_per_job or params.values.seeds_per_job,
        planner.has_verdicts,
        choices,
        comparison=ComparisonPlan(method, draft.published, draft.notes),
        outdated_choices=sorted(outdated),
    )
