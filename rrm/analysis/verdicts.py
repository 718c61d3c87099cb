"""Verdicts come from applying the rules of claims.yaml to a set of results."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from toolz import groupby

from rrm.analysis.controls import Control, controls
from rrm.analysis.luck import luck_of
from rrm.analysis.objections import gaps, noting_divergence, shared, unsound, withheld
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import (
    CONTRADICTED,
    INCONCLUSIVE,
    NOT_JUDGED,
    OUTCOMES,
    SUPPORTED,
    UNDECIDED,
    Finding,
    Rule,
    compare,
    deciding,
    with_note,
)
from rrm.analysis.scores import by_rung
from rrm.analysis.statistics import Interval
from rrm.config.claims import Claim, Comparison, Fact, wrong_kind
from rrm.config.errors import UserError, suggestion
from rrm.config.params import FIGURE_4

NO_DATA = Finding(NOT_JUDGED, Interval(math.nan), 0, "no results")
WEAK_PAIR = "weak pair"  # the note on a task–agent pair whose control failed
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
    """Read the mean share of states visited, over training, from the `counts` computation."""
    folder = results.computed("counts")
    if folder is None:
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
    """Return the conditions of a rule's panels by setting: every method's, on every rung."""

    def setting(condition: Condition) -> str:
        panel = "" if condition.panel == FIGURE_4 else condition.panel
        return ", ".join(filter(None, [panel, condition.varied]))

    conditions = [
        condition
        for condition in results.conditions
        if condition.task == task
        and condition.panel in rule.panels
        and rule.where.items() <= condition.point.items()
    ]
    return groupby(setting, conditions)


def _ladder(conditions: list[Condition], method: str | float, rung: int | None) -> list[Condition]:
    """Return one side of a comparison. A side that is a number has no conditions."""
    return [
        condition
        for condition in conditions
        if condition.method == method and rung in (None, condition.rung)
    ]


def _samples(results: Results, rule: Comparison, task: str, rung: int | None) -> Samples:
    if rule.measure == "coverage":
        return _coverage(results, rule.where)
    found: Samples = {}
    for setting, conditions in _conditions_of(results, rule, task).items():
        found[setting] = {}
        for method in (*rule.methods, rule.other):
            ladder = _ladder(conditions, method, rung)
            if ladder:
                found[setting][ladder[0].method] = by_rung(results, ladder, rule.measure)
    return found


def _comparisons(
    results: Results, rule: Comparison, task: str, rung: int | None, samples: Samples, pooled: int
) -> Iterator[tuple[str, Finding, list[Condition]]]:
    """Yield the label, the finding and the conditions of each comparison on one task.

    `pooled` counts the comparisons of all the claim's tasks.
    """
    claims = results.claims
    family = len(rule.methods) * len(samples)
    by_setting = _conditions_of(results, rule, task)
    unseen = rule.measure != "coverage"
    no_scores = np.zeros(0)
    for setting, scores in samples.items():
        conditions = by_setting.get(setting, [])
        seed_schedule = results.seed_schedule(conditions[0]) if conditions else []
        second = rule.other if isinstance(rule.other, float) else scores.get(rule.other, no_scores)
        theirs = _ladder(conditions, rule.other, rung)
        for method in rule.methods:
            first = scores.get(method, no_scores)
            ours = _ladder(conditions, method, rung)
            luck = luck_of(results, ours, theirs)
            today = Rule(rule.relation, claims, claims.alpha, family, seed_schedule, unseen, luck)
            former = Rule(rule.relation, claims, claims.alpha / pooled, 1, seed_schedule, unseen)
            finding = compare(first, second, today)
            sound = withheld(finding, unsound(ours, theirs) or shared(ours, theirs))
            # A stage that has decided is final, so it needs none of the later seeds.
            if sound is finding and not (seed_schedule and finding.outcome not in UNDECIDED):
                sound = withheld(finding, *(gaps(results, x, rule.measure) for x in (ours, theirs)))
            if sound is finding:
                sound = replace(finding, former=compare(first, second, former).outcome)
            label = ", ".join(filter(None, [f"{method} − {rule.other}", setting]))
            yield label, sound, ours + theirs


def _compared(
    results: Results, name: str, claim: Claim, rule: Comparison, rung: int | None
) -> Iterator[Verdict]:
    by_task = {task: _samples(results, rule, task, rung) for task in rule.envs}
    pooled = len(rule.methods) * sum(max(len(samples), 1) for samples in by_task.values())
    for task, samples in by_task.items():
        findings = {}
        sources = {}
        has_results = False
        for label, finding, conditions in _comparisons(results, rule, task, rung, samples, pooled):
            withheld_from_runs = finding.outcome == NOT_JUDGED and any(x.runs for x in conditions)
            has_results |= finding.seeds > 0 or withheld_from_runs
            if not results.plan.verdicts:
                finding = Finding(
                    NOT_JUDGED, finding.interval, finding.seeds, "this scale is too small"
                )
            findings[label] = finding
            sources[label] = conditions
        behind = [condition for conditions in sources.values() for condition in conditions]
        if not has_results:
            yield Verdict(name, claim, task, NO_DATA)
            continue
        worst = noting_divergence(deciding(list(findings.values()), rule.relation), behind)
        worst = replace(
            worst, former=min((x.former for x in findings.values()), key=OUTCOMES.index)
        )
        findings = {label: noting_divergence(x, sources[label]) for label, x in findings.items()}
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
    values = table[fact.column]
    if values.empty:
        return replace(NO_DATA, note="no case meets its conditions")
    within = values.between(fact.at_least, fact.at_most)
    if fact.rows == "all":
        outcome = SUPPORTED if within.all() else CONTRADICTED
    else:  # finding no example refutes nothing
        outcome = SUPPORTED if within.any() else INCONCLUSIVE
    spread = Interval(float(values.mean()), float(values.min()), float(values.max()))
    note = f"holds in {within.sum()} of {len(values)} cases"
    return Finding(outcome, spread, len(values), note, former=outcome)


def _fact(results: Results, fact: Fact) -> Finding:
    computation, table = fact.table.split("/")
    folder = results.computed(computation)
    if folder is None:
        return NO_DATA
    if not (folder / f"{table}.csv").exists():
        known = suggestion(table, (path.stem for path in sorted(folder.glob("*.csv"))))
        raise UserError(f"claims.yaml: {computation} has no table '{table}'. {known}")
    return check_fact(fact, pd.read_csv(folder / f"{table}.csv"))


def _with_control(verdict: Verdict, failed: list[Control]) -> Verdict:
    """A failed control changes no outcome, but a reader should know of it."""
    rule = verdict.claim.compare
    if rule is None or FIGURE_4 not in rule.panels or verdict.finding.outcome == NOT_JUDGED:
        return verdict
    on_task = [control for control in failed if control.task == verdict.task]
    if not any(control.methods.issuperset(rule.methods) for control in on_task):
        return verdict
    return replace(verdict, finding=with_note(verdict.finding, WEAK_PAIR))


def judge(results: Results, rung: int | None = None) -> list[Verdict]:
    """Judge every claim on the mean over each task's rungs, or Figure 4's claims on one `rung`."""
    verdicts: list[Verdict] = []
    for name, claim in results.claims.claims.items():
        rule = claim.compare
        if rule and (rung is None or FIGURE_4 in rule.panels):
            verdicts += _compared(results, name, claim, rule, rung)
        elif claim.fact is not None and rung is None:
            verdicts.append(Verdict(name, claim, "", _fact(results, claim.fact)))
    failed = [control for control in controls(results, rung) if not control.passed]
    return [_with_control(verdict, failed) for verdict in verdicts]
