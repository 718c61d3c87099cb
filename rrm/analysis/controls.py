"""Controls check whether a task–agent pair of Figure 4 can tell methods apart."""

from dataclasses import dataclass

from toolz import groupby

from rrm.analysis.luck import luck_of
from rrm.analysis.objections import gaps, unsound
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
    """Return whether its bonus, or a part of it, counts hidden states."""
    bonuses = (section for _, kind, section in condition.config.components() if kind == "bonus")
    return any(bonus["name"] == "counts" and bonus["over"] == "states" for bonus in bonuses)


def controls_among(conditions: list[Condition]) -> dict[str, Condition]:
    """Return the first condition of each kind of control."""
    kinds = groupby(
        lambda condition: ORACLE if is_oracle(condition) else condition.config.bonus["name"],
        conditions,
    )
    return {kind: kinds[kind][0] for kind in (PLAIN, PLACEBO, ORACLE) if kind in kinds}


def controls_beside(results: Results, conditions: list[Condition]) -> list[Condition]:
    """Return the controls that judge some conditions of Figure 4."""

    def place(condition: Condition) -> tuple[object, ...]:
        return condition.panel, condition.setting, condition.agent

    by_place = groupby(place, results.of_group("exploration"))
    places = dict.fromkeys(map(place, conditions))
    return [x for key in places for x in controls_among(by_place.get(key, [])).values()]


def _on_a_rung(results: Results, conditions: list[Condition]) -> Control | None:
    rivals = controls_among(conditions)
    oracle = rivals.pop(ORACLE, None)
    if oracle is None or PLAIN not in rivals:
        return None
    if any(unsound([oracle], [rival]) for rival in rivals.values()):
        return None
    if any(gaps(results, [control], "final") for control in (oracle, *rivals.values())):
        return None
    oracle_scores = normalised(results, [oracle], "final")
    rival_scores = {
        rival.method: normalised(results, [rival], "final") for rival in rivals.values()
    }
    seeds = min(map(len, [oracle_scores, *rival_scores.values()]))
    best_rival = max(rival_scores, key=lambda method: rival_scores[method].mean())
    theirs = [rival for rival in rivals.values() if rival.method == best_rival]
    samples = [oracle_scores[:, None], rival_scores[best_rival][:, None]]
    luck = luck_of(results, [oracle], theirs).variances(samples)
    lead = difference(oracle_scores, rival_scores[best_rival], results.claims.alpha, luck)
    return Control(
        task=oracle.task,
        agent=oracle.agent,
        methods=frozenset(condition.method for condition in conditions),
        rung=oracle.rung,
        rival=best_rival,
        lead=lead,
        seeds=seeds,
        passed=lead.value >= results.claims.informative,
    )


def controls(results: Results, rung: int | None = None) -> list[Control]:
    """Return a control for each task–agent pair with runs of the plain agent and the oracle."""
    if not results.plan.verdicts:
        return []
    conditions = [
        condition
        for condition in results.of_group("exploration")
        if condition.runs and rung in (None, condition.rung)
    ]
    rungs = groupby(lambda condition: (condition.task, condition.agent, condition.rung), conditions)
    found = filter(None, (_on_a_rung(results, here) for here in rungs.values()))
    by_pair = groupby(lambda control: (control.task, control.agent), found)
    return [max(ladder, key=lambda control: control.lead.value) for ladder in by_pair.values()]
