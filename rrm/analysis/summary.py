"""The summary is the small files that DVC shows as metrics and plots."""

from pathlib import Path
from typing import Any

import pandas as pd

from rrm.analysis.curves import across_seeds, final_score
from rrm.analysis.optima import main_metric
from rrm.analysis.results import Results
from rrm.analysis.statistics import estimate
from rrm.records import files
from rrm.records.plan import RUNS

CURVE_COLUMNS = ["task", "agent", "method", "step", "discounted_return"]


def write_summary(results: Results, folder: Path) -> None:
    """Write mean final scores: discounted returns for Figure 4, and else the poster's measure."""
    metrics: dict[str, Any] = {"runs": len(results.runs)}
    metrics["diverged"] = sum(run.diverged for run in results.runs.values())
    points = []
    for condition in results.conditions:
        task = condition.place.replace(", rung ", "-rung-")
        if condition.group == "exploration":
            metric = "discounted_return"
            path = [task]
            means = across_seeds(condition.runs, metric).mean().dropna()
            points += [(task, condition.agent, condition.method, *point) for point in means.items()]
        else:
            metric = main_metric(condition.config.env)
            path = [condition.panel, "-".join(map(str, [task, *condition.point.values()]))]
        group = metrics
        for name in path:
            group = group.setdefault(name, {})
        mean = estimate([final_score(run, metric) for run in condition.runs]).mean
        group[condition.method] = {f"final_{metric}": float(f"{mean:.4g}")}
    files.write_json(folder / "metrics.json", metrics)
    table = pd.DataFrame(points, columns=CURVE_COLUMNS).to_csv(index=False, float_format="%.5g")
    files.write_bytes(folder / "curves.csv", table.encode())
    (results.root / RUNS).mkdir(exist_ok=True)  # DVC expects it, even from a plan without runs
