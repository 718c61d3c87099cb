"""A placement says where a run stands in its plan, and gives the scores that judge it."""

import math
from dataclasses import dataclass, replace

from toolz import groupby

from rrm.analysis.results import Results
from rrm.analysis.scores import SCORE_COLUMNS, score_table
from rrm.records.run import Run


@dataclass(frozen=True)
class Placement:
    run: Run
    labels: dict[str, str]
    measures: dict[str, float]  # those that the run has


def in_each_panel(results: Results) -> list[Placement]:
    """Return a placement for each run of each condition, with its scale, group, panel and point."""
    found = []
    for row in score_table(results).to_dict("records"):
        runs = results.conditions[row["condition"]].runs
        run = next(run for run in runs if run.hash == row["hash"])
        labels = {"scale": results.plan.scale} | {x: row[x] for x in ("group", "panel", "varied")}
        measures = {name: row[name] for name in SCORE_COLUMNS if not math.isnan(row[name])}
        found.append(Placement(run, labels, measures))
    return found


def placements(results: Results) -> list[Placement]:
    """Return each run's first placement, with a label `panel.<name>` for each panel that has it."""
    found = []
    for same_run in groupby(lambda placed: placed.run.hash, in_each_panel(results)).values():
        panels = {f"panel.{placed.labels['panel']}": "true" for placed in same_run}
        found.append(replace(same_run[0], labels=same_run[0].labels | panels))
    return found
