"""An effect is one method's lead over another, averaged over the tasks that both ran alike."""

from dataclasses import dataclass

from toolz import groupby

from rrm.analysis.common_tasks import on_common_tasks
from rrm.analysis.luck import luck_of
from rrm.analysis.objections import gaps, shared
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import by_rung
from rrm.analysis.statistics import Interval, over_tasks, variance_of_mean


@dataclass(frozen=True)
class Effect:
    tasks: list[str]
    lead: Interval  # in normalised area, over seeds and tuning's luck
    has_luck: bool  # False if some task's part of that is left out


def effect(results: Results, conditions: list[Condition], ours: str, theirs: str) -> Effect | None:
    """Return `ours` less `theirs`, or None if their runs are too few or unlike."""
    pair = [x for method in (ours, theirs) for x in conditions if x.method == method]
    common = on_common_tasks(results, pair, "area") if pair else None
    if common is None or len(common.scores) < 2:
        return None
    ladders = groupby(lambda condition: (condition.method, condition.task), pair)
    leads, parts, has_luck = [], [], True
    for task in common.tasks:
        sides = ladders[ours, task], ladders[theirs, task]
        samples = [by_rung(results, side, "area") for side in sides]
        if shared(*sides) or gaps(results, sides[0], "area") or min(map(len, samples)) < 2:
            return None
        leads.append(samples[0].mean() - samples[1].mean())
        parts += [variance_of_mean(sample.mean(1)) for sample in samples]
        luck = luck_of(results, *sides)
        parts += luck.variances(samples)
        has_luck &= not luck.left_out
    return Effect(common.tasks, over_tasks(leads, parts, results.claims.alpha), has_luck)
