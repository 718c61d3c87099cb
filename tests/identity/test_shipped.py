"""The traces that come with the package are those of today's code."""

import json
import os
import subprocess
import sys

from tests.studies_on_disk import CHECKOUT

PLAN = """
import json
from pathlib import Path

from rrm.config import params
from rrm.identity import examine, identities
from rrm.pipeline import goals
from rrm.records import published

identities.answer_all = lambda questions, what: [1 / 0 for _ in questions]
root = Path.cwd()
study, known = params.load(root / "params.yaml"), identities.Identities(root)
goals.goal_of("all", study, {"scale": "quick"}, known)
goal = goals.goal_of("publish", study, {"scale": "standard"}, known)
index = published.read_index(root)
today = {x.config.seeded(0).model_dump_json(): x.identity for x in goal.plan.runs}
changed = [
    x.condition
    for x in index.runs
    if (identity := today.get(x.config.seeded(0).model_dump_json())) is None
    or identity.run_hash(x.config.steps, x.config.seed) != x.hash
    or identity.task_digest != x.identity.task_digest
]
tabular = next(x for x in goal.plan.runs if x.config.agent["name"] == "q")
traced = examine.identify_here(tabular.config, "")[0]
print(json.dumps({
    "changed": changed,
    "to compute": [x.label for x in goal.plan.computations if x not in index.computations],
    "tuned on other code": goal.plan.outdated_choices,
    "agrees with a trace": traced.fingerprint == tabular.identity.fingerprint,
}))
"""


def test_a_fresh_clone_plans_without_tracing_and_finds_the_published_index_current(tmp_path):
    env = {k: x for k, x in os.environ.items() if k != "XLA_FLAGS"} | {"RRM_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", PLAN], cwd=CHECKOUT, env=env, capture_output=True)
    assert done.returncode == 0, f"run `python -m rrm.pipeline.ship`\n{done.stderr.decode()}"
    assert json.loads(done.stdout) == {
        "changed": [],
        "to compute": [],
        "tuned on other code": [],
        "agrees with a trace": True,
    }
