"""Checks on Figure 4: whether a cell can tell methods apart, and what tuning alone is worth."""

from dataclasses import dataclass

from toolz import groupby

from rrm.analysis.comparability import unlike
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.analysis.statistics import Interval, difference

PLAIN, PLACEBO, ORACLE = "none", "placebo", "oracle"


@dataclass(frozen=True)
class Control:
    task: str
    agent: str
    methods: frozenset[str]  # all that this agent runs on this task
    rung: int  # where the oracle leads most
    rival: str  # the better of the plain agent and the placebo there
    lead: Interval  # of the oracle's final normalised score over the rival's
    seeds: int
    passed: bool


def is_oracle(condition: Condition) -> bool:
    """Its bonus, or a part of it, counts hidden states."""
    bonuses = (section for _, kind, section in condition.config.components() if kind == "bonus")
    return any(bonus["name"] == "counts" and bonus["over"] == "states" for bonus in bonuses)


def controls_among(conditions: list[Condition]) -> dict[str, Condition]:
    """The first cell of each kind of control."""
    kinds = groupby(
        lambda condition: ORACLE if is_oracle(condition) else condition.config.bonus["name"],
        conditions,
    )
    return {kind: kinds[kind][0] for kind in (PLAIN, PLACEBO, ORACLE) if kind in kinds}


def _on_a_rung(results: Results, conditions: list[Condition]) -> Control | None:
    rivals = controls_among(conditions)
    oracle = rivals.pop(ORACLE, None)
    if not oracle or PLAIN not in rivals or any(unlike([oracle], [x]) for x in rivals.values()):
        return None
    guided = normalised(results, [oracle], "final")
    scores = {
        condition.method: normalised(results, [condition], "final") for condition in rivals.values()
    }
    if not (seeds := min(map(len, [guided, *scores.values()]))):
        return None
    rival = max(scores, key=lambda method: scores[method].mean())
    lead = difference(guided, scores[rival], results.claims.alpha)
    methods, passed = (
        frozenset(c.method for c in conditions),
        lead.value >= results.claims.informative,
    )
    return Control(oracle.task, oracle.agent, methods, oracle.rung, rival, lead, seeds, passed)


def controls(results: Results, rung: int | None = None) -> list[Control]:
    """One for each task and agent that has runs of the plain agent and the oracle."""
    if not results.plan.verdicts:
        return []
    conditions = [c for c in results.of_group("exploration") if c.runs and rung in (None, c.rung)]
    places = groupby(
        lambda condition: (condition.task, condition.agent, condition.rung), conditions
    ).values()
    found = filter(None, (_on_a_rung(results, here) for here in places))
    ladders = groupby(lambda control: (control.task, control.agent), found).values()
    return [max(ladder, key=lambda control: control.lead.value) for ladder in ladders]
