"""Which cells of today's params.yaml a stored run belongs to, given enough seeds and rungs."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from toolz import groupby

from rrm.config.params import Params
from rrm.config.registry import OUTSIDE
from rrm.config.run import RunConfig
from rrm.planning.grid import Planner
from rrm.planning.tuning import FIRST_SEED, trial_conditions
from rrm.records.plan import TUNING, PlannedCondition

Place = tuple[str, PlannedCondition]  # with its scale, which for a trial is `tuning:<scale>`


def _length(config: RunConfig) -> tuple[Any, ...]:
    """Runs that differ in this differ in identity, which is so known without tracing them."""
    return (
        config.steps,
        config.agent["num_envs"],
        config.agent["rollout"],
        config.seed >= FIRST_SEED,
    )


def _settings(config: RunConfig) -> dict[str, Any]:
    labels = {"task": "", "method": "", "rung": 0, "seed": 0}
    return config.flat() | labels | {"evaluate": config.evaluate}


def _without_their_package(params: Params, stored: list[RunConfig]) -> set[str]:
    """The tasks of an extra that is not installed, unless a stored run may be one of theirs."""

    def package(name: Any) -> str:
        return str(name).partition(":")[0]

    absent = {name for name in OUTSIDE if not find_spec(name)}
    absent -= {package(config.env["name"]) for config in stored}
    entries = params.values.envs.items()
    return {task for task, entry in entries if package(entry.env.get("name", task)) in absent}


class Currency:
    def __init__(self, params: Params, stored: list[RunConfig]) -> None:
        params = replace(params, unlent={})  # a scale that can't borrow a panel has other runs
        self.identities = Planner(params, {}).identities
        self.conditions: dict[Planner, list[PlannedCondition]] = {}
        places: list[Place] = []
        absent = _without_their_package(params, stored)
        for name in params.values.scales:
            lineage = params.lineage(name, "").values()
            whole = {"scale": name, "groups": params.groups_of(name)}
            everything: dict[str, Any] = whole | {"seeds": 1}
            if any(scale.rungs for scale in lineage):
                everything["rungs"] = [*range(params.top_rung + 1)]
            planner = Planner(params, everything, self.identities)
            self.conditions[planner] = planner.conditions(absent)
            places += [(name, condition) for condition in self.conditions[planner]]
            if any(config.seed >= FIRST_SEED for config in stored):
                trials = trial_conditions(Planner(params, whole, self.identities), absent)
                places += [(f"{TUNING}:{name}", condition) for condition in trials]
        self._places = groupby(lambda place: _length(place[1].config), places)

    def candidates(self, config: RunConfig) -> list[Place]:
        return self._places.get(_length(config), [])

    def by_identity(self, runs: dict[str, RunConfig]) -> dict[str, list[Place]]:
        """For each run, by its hash, the places that today's code would make it in."""
        alike = groupby(_length, runs.values()).values()
        candidates = [(place, same) for same in alike for place in self.candidates(same[0])]
        self.identities.prepare(condition.config for (_, condition), _ in candidates)
        found: dict[str, list[Place]] = {run_hash: [] for run_hash in runs}
        for place, same in candidates:
            for run_hash in self.identities.hashes(place[1].config, {x.seed for x in same}):
                found.get(run_hash, []).append(place)
        return found

    def by_settings(self, config: RunConfig) -> list[Place]:
        """Whatever code made it. Options that are newer than the run don't count."""
        stored = _settings(config).items()
        return [x for x in self.candidates(config) if stored <= _settings(x[1].config).items()]
