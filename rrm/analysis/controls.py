"""Whether a cell of Figure 4 can tell methods apart: there, the oracle must beat no bonus."""

from dataclasses import dataclass

from rrm.analysis.measures import normalised
from rrm.analysis.results import Cell, Results
from rrm.analysis.rules import SUPPORTED, Finding, compare
from rrm.config.grouping import grouped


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
    found, cells = [], [cell for cell in results.of_study("exploration") if cell.runs]
    for (task, agent), here in grouped(cells, lambda cell: (cell.task, cell.agent)).items():
        oracle = next(filter(_is_oracle, here), None)
        plain = next((cell for cell in here if cell.config.bonus["name"] == "none"), None)
        if oracle and plain:
            guided, unguided = (normalised(c.runs, "area", results.claims) for c in (oracle, plain))
            finding = compare(guided, unguided, "beats", 1, results.claims)
            if finding.seeds:
                found.append(Control(task, agent, frozenset(c.method for c in here), finding))
    return found
