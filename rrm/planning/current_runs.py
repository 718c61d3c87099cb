"""Finds the conditions of today's params.yaml that a stored run belongs to."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from toolz import groupby

from rrm.config import registry
from rrm.config.errors import UserError
from rrm.config.params import Params
from rrm.config.run import RunConfig
from rrm.config.settings import Setting
from rrm.identity.identities import Identities
from rrm.planning.grid import Grid, Planner
from rrm.planning.tuning import searches
from rrm.records.plan import FIRST_SEED, TUNING, PlannedCondition


@dataclass(frozen=True, eq=False)
class Place:
    scale: str  # for a trial, `tuning:<scale>`
    condition: PlannedCondition
    config: RunConfig  # one of its spread, or the single best that `rrm train` has


def _length(config: RunConfig) -> tuple[Any, ...]:
    """Runs that differ in this differ in their hash, which is so known without tracing them."""
    agent = config.agent
    return config.steps, agent["num_envs"], agent["rollout"], config.seed >= FIRST_SEED


def has_settings(stored: RunConfig, today: RunConfig) -> bool:
    """Return whether they agree but for labels, seeds and options that are newer than the run."""

    def settings(config: RunConfig) -> dict[str, Any]:
        labels = {"task": "", "method": "", "rung": 0, "seed": 0}
        return config.flat() | labels | {"evaluate": config.evaluate}

    return settings(stored).items() <= settings(today).items()


def whole_planner(params: Params, scale: str) -> Planner:
    """Return a planner of all that a scale could train: every group and rung, with one seed."""
    selection: dict[str, Any] = {"scale": scale, "groups": params.groups_of(scale), "seeds": 1}
    if any(each.rungs for each in params.lineage(scale, "").values()):
        selection["rungs"] = list(range(params.top_rung + 1))
    return Planner(params, selection, with_named_rows=True)


def _configs(planner: Planner, grid: Grid, condition: PlannedCondition) -> list[RunConfig]:
    first = condition.config
    if len(condition.spread) == 1:
        return [first]
    place = [Setting(key, x, "") for key, x in ({"rung": first.rung} | condition.point).items()]
    best = planner.config(first.task, first.method, place, grid.layers, label=grid.panel)
    return [*condition.spread, best]


class Places:
    """These are all conditions, at any scale, that some stored runs could belong to.

    `considers` says by a task's name whether to look at it. With `lenient`, whatever can't be
    resolved is passed over.
    """

    def __init__(
        self,
        params: Params,
        stored: list[RunConfig],
        considers: Callable[[str], bool],
        lenient: bool,
    ) -> None:
        self.params, self._considers = params, considers
        self._ignored = (UserError,) if lenient else ()
        self._trial_steps = {config.steps for config in stored if config.seed >= FIRST_SEED}
        self.all: list[Place] = []
        for scale in params.values.scales:
            with suppress(*self._ignored):
                self.all += self._places(scale)
                self.all += (Place(f"{TUNING}:{scale}", x, x.config) for x in self._trials(scale))
        self._by_length = groupby(lambda place: _length(place.config), self.all)

    def _is_considered(self, planner: Planner, grid: Grid, task: str, method: str) -> bool:
        name = planner.layers.merge(task, method, [], grid.layers, False)["env.name"]
        return self._considers(registry.find("env", name.value))

    def _places(self, scale: str) -> Iterator[Place]:
        planner = whole_planner(self.params, scale)
        for grid in planner.grids:
            for task, method in itertools.product(grid.tasks, grid.methods):
                with suppress(*self._ignored):
                    if self._is_considered(planner, grid, task, method):
                        narrowed = replace(grid, tasks=[task], methods=[method])
                        for condition in planner.conditions_of(narrowed):
                            configs = _configs(planner, grid, condition)
                            yield from (Place(scale, condition, x) for x in configs)

    def _trials(self, scale: str) -> Iterator[PlannedCondition]:
        if not self._trial_steps:
            return
        planner = Planner(self.params, {"scale": scale, "groups": self.params.groups_of(scale)})
        for search in itertools.chain(*searches(planner)):
            with suppress(*self._ignored):
                considered = self._is_considered(planner, search.grid, search.task, search.method)
                if considered and search.untuned.steps in self._trial_steps:
                    yield from search.trials

    def candidates(self, config: RunConfig) -> list[Place]:
        return self._by_length.get(_length(config), [])

    def by_hash(self, runs: dict[str, RunConfig], identities: Identities) -> dict[str, list[Place]]:
        """Return, for each run's hash, the places that `identities` gives that hash."""
        seeds = {
            length: sorted({config.seed for config in configs})
            for length, configs in groupby(_length, runs.values()).items()
        }
        places = [place for length in seeds for place in self._by_length.get(length, [])]
        identities.prepare([place.config for place in places])
        found: dict[str, list[Place]] = {run_hash: [] for run_hash in runs}
        for place in places:
            config = place.config
            for run_hash in identities.hashes(config, seeds[_length(config)]):
                if run_hash in found:
                    found[run_hash].append(place)
        return found

    def by_settings(self, config: RunConfig) -> list[Place]:
        """Return the places with a run's settings, whatever code made it."""
        return [x for x in self.candidates(config) if has_settings(config, x.config)]
