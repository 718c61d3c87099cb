"""Says before training which claims a plan's runs could never decide."""

import math
from collections.abc import Iterator

from rrm.analysis.measures import metric_of
from rrm.analysis.optima import ceiling
from rrm.config.claims import Claims
from rrm.records.plan import Plan


def unjudgeable(plan: Plan, claims: Claims) -> Iterator[str]:
    firsts = [runs[0] for runs in plan.conditions]
    for name, claim in claims.claims.items():
        rule = claim.compare
        if rule is None:
            continue
        here = (x for x in firsts if x.panel in rule.panels and x.config.task in rule.envs)
        for config in (x.config for x in here if x.config.method in (*rule.methods, rule.other)):
            task, lead = config.task, f"claims.yaml: {name} can't be judged on {config.task}"
            if rule.measure in ("greedy", "longest") and not config.evaluate:
                yield f"{lead}: `{rule.measure}` needs `evaluate` in {config.method}'s settings."
            if task not in claims.bounds and math.isnan(ceiling(config.env, metric_of(config))):
                yield f"{lead}: its best score is not known. Give the task `bounds`."
