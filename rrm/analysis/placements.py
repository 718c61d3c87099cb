"""Where each run of a plan stands, and the measures by which its verdicts judge it."""

from dataclasses import dataclass

from toolz import groupby

from rrm.analysis.measures import measures_of
from rrm.analysis.results import Condition, Results
from rrm.records.run import Run


@dataclass(frozen=True)
class Placement:
    run: Run
    labels: dict[str, str]  # scale, group, panel and varied. Several are joined by semicolons.
    measures: dict[str, float]


def _labels(scale: str, conditions: list[Condition]) -> dict[str, str]:
    return {"scale": scale} | {
        name: ";".join(
            dict.fromkeys(filter(None, (getattr(condition, name) for condition in conditions)))
        )
        for name in ("group", "panel", "varied")
    }


def placements(results: Results) -> list[Placement]:
    """One for each run and method. Several panels may share it."""
    pairs = ((condition, run) for condition in results.conditions for run in condition.runs)
    measures = {
        id(condition): measures_of(results, condition)
        for condition in results.conditions
        if condition.runs
    }
    return [
        Placement(
            same[0][1],
            _labels(results.plan.scale, [condition for condition, _ in same]),
            measures[id(same[0][0])][same[0][1].hash],
        )
        for same in groupby(lambda x: (x[1].hash, x[0].task, x[0].method), pairs).values()
    ]
