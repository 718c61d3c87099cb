"""Plans one method against the baselines, on their tasks, rungs and budgets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from toolz import groupby

from rrm.analysis.baselines import BaselineSet, published_baselines
from rrm.analysis.comparability import unlike_settings
from rrm.analysis.pairwise import stages
from rrm.analysis.results import Condition
from rrm.config import components, registry
from rrm.config.claims import Claims, load_claims
from rrm.config.errors import ObjectionError, UserError, suggestion
from rrm.config.params import EXPLORATION, FIGURE_4, Params, Selection
from rrm.config.run import RunConfig
from rrm.config.settings import Setting
from rrm.config.spellings import ALL, MOST_RUNS
from rrm.identity.examine import task_digest_of
from rrm.identity.identities import Identities
from rrm.planning import computations
from rrm.planning.grid import Grid, Planner, selection_of
from rrm.planning.runs import planned_runs, reserve_of
from rrm.planning.tuning import outdated_choices
from rrm.records.plan import (
    BONUS_MAP,
    MOVIE,
    TASK,
    Baselines,
    ComparisonPlan,
    Plan,
    PlannedCondition,
)
from rrm.training.parts import build

OFFER = "--retrain trains the baselines too, at your settings."
MOST_SEEDS = 20  # by default. Most baselines have as many, so further ones add little.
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

    def declines(self, task: str) -> bool:
        """Return whether a component of the user's objects to the task, and note why."""
        config = self.planner.config(task, self.method)
        if not any(registry.is_own(kind, x["name"]) for _, kind, x in config.components()):
            return False
        try:
            with components.naming_the_line():
                build(config)
        except ObjectionError as error:
            self.notes.append(f"{self.method} declines {task}: {error}")
            return True
        except UserError:  # planning its runs raises it again, with its place in params.yaml
            pass
        return False

    def _require_baselines(self, methods: list[str]) -> None:
        for name in self.against or []:
            if name not in methods:
                raise UserError(f"--against: '{name}' is no baseline. {suggestion(name, methods)}")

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
        self._require_baselines(found.methods)
        self.published[task] = Baselines(folder, found.methods, rungs, found.group)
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


def _seed_schedule(asked: Selection, claims: Claims, grid: Grid, judged: bool) -> list[int]:
    """Return the seeds that a comparison starts with, and those of each stage that it may add."""
    first = claims.least_seeds if judged else grid.seed_schedule[0]
    first = asked.seeds[0] if asked.seeds else first
    if asked.most_seeds and asked.most_seeds < first:
        raise UserError(f"--most-seeds: is less than the {first} seeds that it starts with.")
    most = asked.most_seeds or (first if asked.seeds else MOST_SEEDS)
    return [first, *(seeds for seeds, _ in stages(claims, most) if seeds > first and judged)]


def _requests(draft: _Draft, conditions: list[PlannedCondition]) -> Iterator[computations.Request]:
    """Ask for what the page shows of the tasks, and of the agents that are trained here."""
    options = computations.sections(draft.planner)
    unpublished = [x for x in conditions if x.config.task not in draft.published]
    yield from computations.requests_for(TASK, options[TASK], unpublished)
    for task, here in groupby(lambda x: x.config.task, conditions).items():
        on_task = {"envs": [task]}
        maps = options[BONUS_MAP] | on_task | {"every_rung": False}
        yield from computations.requests_for(BONUS_MAP, maps, here)
        own = [x for x in here if x.config.method == draft.method]
        movies: dict[str, Any] = options[MOVIE] | on_task | {"methods": [], "rung": None}
        yield from computations.requests_for(MOVIE, movies, own)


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
    usual = [task for task, found in offered.items() if found.group == EXPLORATION]
    tasks = chosen or usual or grid.tasks
    bare = [task for task in tasks if task not in offered]
    if bare and not asked.retrain:
        known = f" There are some on {', '.join(offered)}." if offered else ""
        raise UserError(f"{lacking} {', '.join(bare)}.{known} {OFFER}")
    skipped = [task for task in grid.tasks if task not in tasks]
    if skipped and not chosen:
        draft.notes.append(f"{lacking} {', '.join(skipped)}. Name them with --env, and {OFFER}")
    for task in tasks:
        if not chosen and draft.declines(task):
            continue
        if task not in offered or not draft.meet(task, offered[task], asked.retrain):
            draft.retrain(task, agent, grid.methods)

    if not draft.spreads:
        raise UserError(" ".join(draft.notes))

    claims = load_claims(params.root)
    schedule = _seed_schedule(asked, claims, grid, planner.has_verdicts)
    size = schedule[-1] * len(draft.spreads)
    if size > MOST_RUNS:
        raise UserError(f"--seeds: that makes {size:,} runs, past the limit of {MOST_RUNS:,}.")
    if planner.has_verdicts and schedule[-1] < claims.least_seeds:
        draft.notes.append(f"No verdict can follow from fewer than {claims.least_seeds} seeds.")
    conditions = [PlannedCondition(EXPLORATION, FIGURE_4, x, schedule[0]) for x in draft.spreads]
    runs = planned_runs(params, identities, conditions)
    choices = planner.layers.choices
    used = {choices.name_for(x.config.task, x.config.method) for x in conditions}
    outdated = set(outdated_choices(params, planner.scale, used, identities))
    # Tuning follows params.yaml, so there it was for another task or budget.
    outdated |= {choices.name_for(task, method) for task in draft.overridden} & choices.cells.keys()
    return Plan(
        planner.scale,
        runs,
        [request.identify(identities) for request in _requests(draft, conditions)],
        asked.seeds_per_job or params.values.seeds_per_job,
        planner.has_verdicts,
        choices,
        seed_schedules={f"{EXPLORATION}/{FIGURE_4}": schedule} if schedule[1:] else {},
        reserve=reserve_of(identities, conditions) if schedule[1:] else [],
        comparison=ComparisonPlan(method, draft.published, draft.notes, asked.methods),
        outdated_choices=sorted(outdated),
    )
