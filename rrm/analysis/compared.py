"""The results of a comparison: a plan's own runs, beside the published baselines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from toolz import groupby

from rrm.analysis.published import Published
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import Finding, compare
from rrm.analysis.scores import by_rung
from rrm.analysis.verdicts import if_alike
from rrm.config.choices import Choice
from rrm.records.plan import Plan


class Compared(Results):
    """`cells` holds the baselines first, so that they alone decide what an aggregate covers."""

    def __init__(self, root: Path, plan: Plan) -> None:
        super().__init__(root, plan)
        assert plan.comparison is not None
        self.method, read = plan.comparison.method, cache(Published)
        self.tuned: dict[tuple[str, str], Choice | None] = {
            (condition.task, condition.method): plan.choices.of(condition.task, condition.method)
            for condition in self.conditions
        }
        self.published: list[Condition] = []
        for task, wanted in plan.comparison.published.items():
            source = read(root, Path(wanted.folder))
            self.computations = source.computations + self.computations
            for condition in source.of_group("exploration"):
                if (
                    condition.task == task
                    and condition.method in wanted.methods
                    and condition.rung in wanted.rungs
                ):
                    self._adopt(condition, source.plan.choices.of(task, condition.method))
        self.conditions = sorted(
            self.published + self.conditions, key=lambda x: x.method == self.method
        )

    def _adopt(self, condition: Condition, choice: Choice | None) -> None:
        name = condition.method + " (published)" * (condition.method == self.method)
        self.published.append(
            replace(condition, config=condition.config.model_copy(update={"method": name}))
        )
        self.tuned[condition.task, name] = choice


@dataclass(frozen=True)
class PairwiseVerdict:
    task: str
    baseline: str
    finding: Finding  # on the claim that the method beats it


def pairwise_verdicts(results: Compared) -> Iterator[PairwiseVerdict]:
    """All of them share claims.yaml's `alpha`."""
    ladders = groupby(lambda condition: (condition.task, condition.method), results.conditions)
    baselines = {key: conditions for key, conditions in ladders.items() if key[1] != results.method}
    for (task, baseline), theirs in baselines.items():
        ours = ladders[task, results.method]
        first, second = (by_rung(results, conditions, "area") for conditions in (ours, theirs))
        if len(first) and len(second):
            found = compare(first, second, "beats", len(baselines), results.claims)
            yield PairwiseVerdict(task, baseline, if_alike(found, ours, theirs))
