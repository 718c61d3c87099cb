"""A placement says where a run stands in its plan, and gives the scores that judge it."""

import math
from dataclasses import dataclass

from toolz import groupby

from rrm.analysis.results import Results
from rrm.analysis.scores import SCORE_COLUMNS, score_table
from rrm.records.run import Run


@dataclass(frozen=True)
class Placement:
    run: Run
    labels: dict[str, str]  # scale, group, panel and varied. Several are joined by semicolons.
    measures: dict[str, float]  # those that the run has


def placements(results: Results) -> list[Placement]:
    """Return one placement for each run and method. Several panels may share it."""
    rows = score_table(results).to_dict("records")
    found = []
    for same_run in groupby(["hash", "task", "method"], rows).values():
        first = same_run[0]
        runs = results.conditions[first["condition"]].runs
        run = next(run for run in runs if run.hash == first["hash"])
        labels = {"scale": results.plan.scale}
        for name in ("group", "panel", "varied"):
            labels[name] = ";".join(dict.fromkeys(row[name] for row in same_run if row[name]))
        measures = {name: first[name] for name in SCORE_COLUMNS if not math.isnan(first[name])}
        found.append(Placement(run, labels, measures))
    return found
