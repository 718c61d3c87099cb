"""A comparison sets a plan's own runs beside the published baselines."""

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
    """The baselines come first in `conditions`, so they alone decide what an aggregate covers."""

    def __init__(self, root: Path, plan: Plan) -> None:
        super().__init__(root, plan)
        assert plan.comparison is not None
        self.method = plan.comparison.method
        self.tuned: dict[tuple[str, str], Choice | None] = {
            (condition.task, condition.method): plan.choices.of(condition.task, condition.method)
            for condition in self.conditions
        }
        self.published: list[Condition] = []
        read_published = cache(Published)
        for task, wanted in plan.comparison.published.items():
            source = read_published(root, Path(wanted.folder))
            self.computations = source.computations + self.computations
            for condition in source.of_group("exploration"):
                if (
                    condition.task == task
                    and condition.method in wanted.methods
                    and condition.rung in wanted.rungs
                ):
                    self._adopt(condition, source.plan.choices.of(task, condition.method))
        self.conditions = sorted(
            self.published + self.conditions, key=lambda condition: condition.method == self.method
        )

    def _adopt(self, condition: Condition, choice: Choice | None) -> None:
        name = condition.method
        if name == self.method:
            name += " (published)"
        config = condition.config.model_copy(update={"method": name})
        self.published.append(replace(condition, config=config))
        self.tuned[condition.task, name] = choice


@dataclass(frozen=True)
class PairwiseVerdict:
    task: str
    baseline: str
    finding: Finding  # on the claim that the method beats it


def pairwise_verdicts(results: Compared) -> Iterator[PairwiseVerdict]:
    """Judge the method against each baseline. The verdicts share claims.yaml's `alpha`."""
    ladders = groupby(lambda condition: (condition.task, condition.method), results.conditions)
    baselines = [(task, method) for task, method in ladders if method != results.method]
    for task, baseline in baselines:
        ours = ladders[task, results.method]
        theirs = ladders[task, baseline]
        our_areas = by_rung(results, ours, "area")
        their_areas = by_rung(results, theirs, "area")
        if len(our_areas) and len(their_areas):
            found = compare(our_areas, their_areas, "beats", len(baselines), results.claims)
            yield PairwiseVerdict(task, baseline, if_alike(found, ours, theirs))
