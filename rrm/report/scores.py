"""These functions lay out scores and findings for the report's tables."""

from collections.abc import Callable

import pandas as pd

from rrm.analysis.results import Condition
from rrm.analysis.rules import Finding
from rrm.analysis.statistics import Interval, estimate
from rrm.records.run import Run
from rrm.report.document import mean_and_interval, number

LEGEND = (
    "Mean ± half the 95% interval over seeds. † marks a diverged seed, which scores as a random "
    "policy from then on, and (n of m) an entry in which seeds have no score."
)


def marks(conditions: list[Condition], seeds: int) -> str:
    """Return what `LEGEND` puts after a mean over this many seeds."""
    diverged = any(run.diverged for condition in conditions for run in condition.runs)
    planned = min(condition.planned for condition in conditions)
    return (" †" if diverged else "") + (f" ({seeds} of {planned})" if seeds < planned else "")


def score(condition: Condition, measure: Callable[[Run], float]) -> dict[str, object]:
    found = estimate([measure(run) for run in condition.runs] or [float("nan")])
    mean = float(found.mean)
    half_width = float(found.half_width)
    seeds = int(found.count)
    diverged = sum(run.diverged for run in condition.runs)
    return {
        "task": condition.task,
        "rung": condition.rung,
        "method": condition.method,
        **condition.point,
        "mean": mean,
        "ci95": half_width,
        "seeds": seeds,
        "diverged": diverged,
        "text": mean_and_interval(mean, half_width) + marks([condition], seeds),
    }


def widen(scores: pd.DataFrame, rows: list[str], columns: str) -> pd.DataFrame:
    """Return the scores' texts, with a column for each value of `columns`, in their order."""
    table = scores.pivot_table("text", rows, columns, aggfunc="first", sort=False)
    return table.fillna("–").reset_index()


def of_finding(finding: Finding) -> dict[str, object]:
    found = finding.interval
    return {
        "verdict": finding.outcome,
        "effect": found.value,
        "low": found.low,
        "high": found.high,
        "n": finding.seeds,
        "note": finding.note,
    }


def _rounded(score: float) -> float:
    """Round a bound to two decimals, unless that would hide the sign on which a verdict rests."""
    return round(score, 2) or float(f"{round(score, 6):.1g}") + 0


def with_interval(found: Interval) -> str:
    """Return normalised scores as in `0.20 (−0.04 to 0.35)`."""
    low, high = (
        f"{x:z.2f}" if round(x, 2) else f"{_rounded(x):g}" for x in (found.low, found.high)
    )
    return f"{found.value:z.2f} ({low} to {high})".replace("-", "−")


def with_intervals(findings: pd.DataFrame) -> pd.DataFrame:
    """Return the effect, interval and n to show. A task's normalised scores are rounded."""
    numbers = findings[["effect", "low", "high"]]
    rounded = numbers.map(_rounded).assign(effect=numbers["effect"].round(2) + 0)
    shown = numbers.mask(findings["task"] != "", rounded).map(number)
    interval = (shown["low"] + " to " + shown["high"]).where(findings["low"].notna(), "–")
    return pd.DataFrame({"effect": shown["effect"], "interval": interval, "n": findings["n"]})
