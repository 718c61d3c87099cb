"""Applies the rules of claims.yaml to a set of results."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from toolz import groupby

from rrm.analysis.comparability import unlike
from rrm.analysis.controls import Control, controls
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import (
    CONTRADICTED,
    INCONCLUSIVE,
    NOT_JUDGED,
    SUPPORTED,
    Finding,
    compare,
    deciding,
)
from rrm.analysis.scores import by_rung
from rrm.analysis.statistics import Interval
from rrm.config.claims import Claim, Comparison, Fact, wrong_kind
from rrm.config.errors import UserError, suggestion
from rrm.records.plan import FIGURE_4

NO_DATA = Finding(NOT_JUDGED, Interval(math.nan), 0, "no results")
WEAK_CELL = "weak cell"
Samples = dict[str, dict[str, np.ndarray]]  # by setting, then by method


@dataclass(frozen=True)
class Verdict:
    name: str
    claim: Claim
    task: str  # empty for a fact
    finding: Finding  # of a fact: the mean and range of its rows, and their number
    comparisons: dict[str, Finding] = field(default_factory=dict)
    conditions: dict[str, list[Condition]] = field(default_factory=dict)  # behind each comparison


def _coverage(results: Results, where: dict[str, object]) -> Samples:
    """From the `counts` computation: the mean share of states visited, over training."""
    if (folder := results.computed("counts")) is None:
        return {}
    curves = pd.read_csv(folder / "curves.csv").query("scale > 0")
    return {
        f"{clock}, scale {scale:g}": {
            str(kind): runs.groupby("seed")["coverage"].mean().to_numpy()
            for kind, runs in here.groupby("counts")
        }
        for (clock, scale), here in curves.groupby(["clock", "scale"], sort=False)
        if where.items() <= {"clock": clock, "scale": scale}.items()
    }


def _conditions_of(results: Results, rule: Comparison, task: str) -> dict[str, list[Condition]]:
    """By setting, all cells of its panels: every method's, on every rung."""

    def setting(condition: Condition) -> str:
        return ", ".join(
            filter(None, [condition.panel * (condition.panel != FIGURE_4), condition.varied])
        )

    conditions = (
        condition
        for condition in results.conditions
        if condition.task == task and condition.panel in rule.panels
    )
    return groupby(
        setting,
        (condition for condition in conditions if rule.where.items() <= condition.point.items()),
    )


def _samples(results: Results, rule: Comparison, task: str, rung: int | None) -> Samples:
    if rule.measure == "coverage":
        return _coverage(results, rule.where)
    found: Samples = {}
    for setting, conditions in _conditions_of(results, rule, task).items():
        named = (
            condition for condition in conditions if condition.method in (*rule.methods, rule.other)
        )
        ladders = groupby(
            lambda condition: condition.method, (c for c in named if rung in (None, c.rung))
        )
        found[setting] = {m: by_rung(results, x, rule.measure) for m, x in ladders.items()}
    return found


def if_alike(finding: Finding, first: list[Condition], second: list[Condition]) -> Finding:
    problem = first and second and unlike(first, second)
    return Finding(NOT_JUDGED, Interval(math.nan), finding.seeds, problem) if problem else finding


def _if_distinct(finding: Finding, first: list[Condition], second: list[Condition]) -> Finding:
    """Two rows that behave alike share their runs, which say nothing about each other."""
    ours, theirs = (
        {run.hash for condition in x for run in condition.runs} for x in (first, second)
    )
    same = Finding(NOT_JUDGED, Interval(math.nan), finding.seeds, "both sides are the same runs")
    return same if ours & theirs else finding


def _compared(
    results: Results, name: str, claim: Claim, rule: Comparison, rung: int | None
) -> Iterator[Verdict]:
    samples = {task: _samples(results, rule, task, rung) for task in rule.envs}
    # A task that was left out still counts, so that running fewer can't narrow an interval.
    family = len(rule.methods) * sum(max(len(settings), 1) for settings in samples.values())
    for task, settings in samples.items():
        findings, sources, empty = {}, {}, np.zeros(0)
        for setting, scores in settings.items():
            other = rule.other if isinstance(rule.other, float) else scores.get(rule.other, empty)
            conditions = _conditions_of(results, rule, task).get(setting, [])
            looks, unseen = (
                results.seed_schedule(conditions[0]) if conditions else [],
                rule.measure != "coverage",
            )
            for method in rule.methods:
                label = ", ".join(filter(None, [f"{method} − {rule.other}", setting]))
                first = scores.get(method, empty)
                found = compare(first, other, rule.relation, family, results.claims, looks, unseen)
                sides = [
                    [
                        condition
                        for condition in conditions
                        if condition.method == side and rung in (None, condition.rung)
                    ]
                    for side in (method, rule.other)
                ]
                findings[label] = _if_distinct(if_alike(found, *sides), *sides)
                sources[label] = sides[0] + sides[1]
        if not any(finding.seeds for finding in findings.values()):
            yield Verdict(name, claim, task, NO_DATA)
            continue
        if not results.plan.verdicts:
            findings = {
                label: replace(finding, outcome=NOT_JUDGED, note="this scale is too small")
                for label, finding in findings.items()
            }
        worst = deciding([*findings.values()], rule.relation)
        yield Verdict(name, claim, task, worst, findings, sources)


def check_fact(fact: Fact, table: pd.DataFrame) -> Finding:
    for column in (fact.column, *fact.where):
        if column not in table:
            known = suggestion(column, table.columns)
            raise UserError(f"claims.yaml: {fact.table} has no column '{column}'. {known}")
    for column, wanted in (*fact.where.items(), (fact.column, fact)):
        if isinstance(wanted, str) == is_numeric_dtype(table[column]):
            raise UserError(f"claims.yaml: {fact.table}: {wrong_kind(column, wanted)}")
    for column, wanted in fact.where.items():
        if isinstance(wanted, str):
            table = table[table[column] == wanted]
        else:
            table = table[table[column].between(wanted.at_least, wanted.at_most)]
    if (values := table[fact.column]).empty:
        return replace(NO_DATA, note="no case meets its conditions")
    within = values.between(fact.at_least, fact.at_most)
    if fact.rows == "all":
        outcome = SUPPORTED if within.all() else CONTRADICTED
    else:  # finding no example refutes nothing
        outcome = SUPPORTED if within.any() else INCONCLUSIVE
    spread = Interval(float(values.mean()), float(values.min()), float(values.max()))
    return Finding(outcome, spread, len(values), f"holds in {within.sum()} of {len(values)} cases")


def _fact(results: Results, fact: Fact) -> Finding:
    computation, table = fact.table.split("/")
    if (folder := results.computed(computation)) is None:
        return NO_DATA
    if not (folder / f"{table}.csv").exists():
        known = suggestion(table, (path.stem for path in sorted(folder.glob("*.csv"))))
        raise UserError(f"claims.yaml: {computation} has no table '{table}'. {known}")
    return check_fact(fact, pd.read_csv(folder / f"{table}.csv"))


def _with_control(verdict: Verdict, failed: list[Control]) -> Verdict:
    """A failed control changes no outcome, but a reader should know of it."""
    rule, finding = verdict.claim.compare, verdict.finding
    if rule is None or FIGURE_4 not in rule.panels or finding.outcome == NOT_JUDGED:
        return verdict
    if any(c.task == verdict.task and c.methods.issuperset(rule.methods) for c in failed):
        return replace(
            verdict,
            finding=replace(finding, note="; ".join(filter(None, [finding.note, WEAK_CELL]))),
        )
    return verdict


def judge(results: Results, rung: int | None = None) -> list[Verdict]:
    """Every claim, on the mean over each task's rungs. Or Figure 4's claims, on one `rung`."""
    verdicts: list[Verdict] = []
    for name, claim in results.claims.claims.items():
        if (rule := claim.compare) and (rung is None or FIGURE_4 in rule.panels):
            verdicts += _compared(results, name, claim, rule, rung)
        elif claim.fact is not None and rung is None:
            verdicts.append(Verdict(name, claim, "", _fact(results, claim.fact)))
    failed = [control for control in controls(results, rung) if not control.passed]
    return [_with_control(verdict, failed) for verdict in verdicts]
