"""Checks on Figure 4: whether a cell can tell methods apart, and what tuning alone is worth."""

from dataclasses import dataclass

from rrm.analysis.measures import normalised
from rrm.analysis.results import Cell, Results
from rrm.analysis.rules import SUPPORTED, Finding, compare
from rrm.planning.grouping import grouped

ENTROPY_PANEL = "entropy"  # of the ablations


@dataclass(frozen=True)
class Control:
    task: str
    agent: str
    methods: frozenset[str]  # all that this agent runs on this task
    finding: Finding  # the oracle's area less the plain agent's

    @property
    def passed(self) -> bool:
        return self.finding.outcome == SUPPORTED


def _is_oracle(cell: Cell) -> bool:
    return cell.config.bonus["name"] == "counts" and cell.config.bonus["over"] == "states"


def controls(results: Results) -> list[Control]:
    """One for each task and agent that has runs of both."""
    if not results.plan.verdicts:
        return []
    found, cells = [], [cell for cell in results.of_group("exploration") if cell.runs]
    for (task, agent), here in grouped(cells, lambda cell: (cell.task, cell.agent)).items():
        oracle = next(filter(_is_oracle, here), None)
        plain = next((cell for cell in here if cell.config.bonus["name"] == "none"), None)
        if oracle and plain:
            guided, unguided = (normalised(c.runs, "area", results.claims) for c in (oracle, plain))
            finding = compare(guided, unguided, "beats", 1, results.claims)
            if finding.seeds:
                found.append(Control(task, agent, frozenset(c.method for c in here), finding))
    return found


def tuning_gains(results: Results) -> dict[tuple[str, str], Finding]:
    """By task and agent, the plain agent's area less its untuned one, where that is above 0."""
    cells = [c for c in results.of_group("ablations") if c.panel == ENTROPY_PANEL and c.runs]
    plain = [cell for cell in cells if cell.config.bonus["name"] == "none"]
    gains = {}
    for key, here in grouped(plain, lambda cell: (cell.task, cell.agent)).items():
        tuned = [c for c in here if results.plan.choices.of(c.task, c.method)]
        untuned = [c for c in here if not results.plan.choices.of(c.task, c.method)]
        if tuned and untuned:
            new, old = (normalised(c[0].runs, "area", results.claims) for c in (tuned, untuned))
            gains[key] = compare(new, old, "beats", 1, results.claims)
    return {key: gain for key, gain in gains.items() if gain.outcome == SUPPORTED}
