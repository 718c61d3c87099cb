"""Whether today's params.yaml and code would still make a stored run."""

from collections import defaultdict
from functools import cached_property

from rrm.config.errors import UserError
from rrm.config.grid import Planner, Selection, make_plan
from rrm.config.identity import Hasher
from rrm.config.params import STUDIES, Params
from rrm.config.run import RunConfig
from rrm.config.tuning import FIRST_SEED, sweeps


def code_changed(hasher: Hasher, config: RunConfig, run_hash: str) -> bool:
    try:
        return hasher(config) != run_hash
    except UserError:  # one of its components is gone
        return True


class Currency:
    def __init__(self, params: Params) -> None:
        options = {"studies": list(STUDIES), "seeds": 1}
        self.params, self.hasher = params, Hasher(params.root)
        self.plans = [make_plan(params, options | {"scale": name}) for name in params.values.scales]
        self._scales: dict[str, list[str]] = defaultdict(list)
        for plan in self.plans:
            for run in plan.distinct_runs:
                self._scales[run.hash].append(plan.scale)

    @cached_property
    def _tuning(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for scale in self.params.values.scales:
            for sweep in sweeps(Planner(self.params, Selection(scale=scale))):
                for run in sweep.runs:
                    found[run.hash].append(f"tuning:{scale}")
        return found

    def code_changed(self, config: RunConfig, run_hash: str) -> bool:
        return code_changed(self.hasher, config, run_hash)

    def scales(self, config: RunConfig, run_hash: str) -> list[str]:
        """The scales that have this run, given enough seeds."""
        if self.code_changed(config, run_hash):
            return []
        found = self._scales[self.hasher(config.model_copy(update={"seed": 0}))]
        return found or (self._tuning[run_hash] if config.seed >= FIRST_SEED else [])
