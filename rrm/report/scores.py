"""Tables of scores over seeds."""

from collections.abc import Callable

import pandas as pd

from rrm.analysis.results import Cell
from rrm.analysis.statistics import estimate
from rrm.records.run import Run
from rrm.report.document import number

LEGEND = (
    "Mean ± half the 95% interval over seeds. † marks a diverged seed, which counts with its "
    "last score, and (n of m) a cell where seeds have no score."
)


def score(cell: Cell, measure: Callable[[Run], float]) -> dict[str, object]:
    found = estimate([measure(run) for run in cell.runs] or [float("nan")])
    mean, half_width, seeds = float(found.mean), float(found.half_width), int(found.count)
    diverged = sum(run.diverged for run in cell.runs)
    text = number(mean) + (f" ± {number(float(f'{half_width:.2g}'))}" if seeds > 1 else "")
    text += " †" * bool(diverged) + f" ({seeds} of {cell.planned})" * (seeds < cell.planned)
    return {
        "task": cell.task,
        "method": cell.method,
        **cell.point,
        "mean": mean,
        "ci95": half_width,
        "seeds": seeds,
        "diverged": diverged,
        "text": text,
    }


def widen(scores: pd.DataFrame, rows: list[str], columns: str) -> pd.DataFrame:
    """The scores' texts, with a column for each value of `columns`, in their order."""
    table = scores.pivot_table("text", rows, columns, aggfunc="first", sort=False)
    return table.fillna("–").reset_index()
