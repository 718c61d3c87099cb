"""Whether today's params.yaml and code would still make a stored run."""

from rrm.config.errors import UserError
from rrm.config.grid import make_plan
from rrm.config.identity import Hasher
from rrm.config.params import STUDIES, Params
from rrm.config.run import RunConfig


class Currency:
    def __init__(self, params: Params) -> None:
        options = {"studies": list(STUDIES), "seeds": 1}
        self.plans = [make_plan(params, options | {"scale": name}) for name in params.values.scales]
        self._scales: dict[str, list[str]] = {}
        for plan in self.plans:
            for run in plan.distinct_runs:
                self._scales.setdefault(run.hash, []).append(plan.scale)
        self._hasher = Hasher(params.root)

    def code_changed(self, config: RunConfig, run_hash: str) -> bool:
        try:
            return self._hasher(config) != run_hash
        except UserError:  # one of its components is gone
            return True

    def scales(self, config: RunConfig, run_hash: str) -> list[str]:
        """The scales that have this run, given enough seeds."""
        if self.code_changed(config, run_hash):
            return []
        return self._scales.get(self._hasher(config.model_copy(update={"seed": 0})), [])
