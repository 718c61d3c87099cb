"""Prints the settings of every scale's runs and tuning trials, for the release that is imported."""

import json
from pathlib import Path

from rrm.config import params
from rrm.planning.grid import Planner
from rrm.planning.tuning import trial_cells

study, found = params.load(Path("params.yaml")), {}
for scale in study.values.scales:
    planner = Planner(study, {"scale": scale})
    trials = trial_cells(planner) if scale in ("smoke", "bare", "chosen") else []
    found[scale] = [
        [x.group, x.panel, x.seeds, x.point, x.config.model_dump()]
        for x in planner.cells() + trials
    ]
print(json.dumps(found))
