"""A comparison sets a plan's own runs beside the published baselines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from toolz import groupby

from rrm.analysis.luck import luck_of
from rrm.analysis.objections import gaps, noting_divergence, shared, unsound, withheld
from rrm.analysis.published import Published
from rrm.analysis.results import Condition, Results
from rrm.analysis.rules import Finding, Rule, Sample, compare, with_note
from rrm.analysis.scores import by_rung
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
        self.outdated_choices = list(plan.outdated_choices)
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
                    self._adopt(condition, source.plan)
        self.conditions = sorted(
            self.published + self.conditions, key=lambda condition: condition.method == self.method
        )

    def choice_of(self, condition: Condition) -> Choice | None:
        return self.tuned[condition.task, condition.method]

    def _adopt(self, condition: Condition, source: Plan) -> None:
        name = condition.method
        if name == self.method:
            name += " (published)"
        config = condition.config.model_copy(update={"method": name})
        self.published.append(replace(condition, config=config))
        self.tuned[condition.task, name] = source.choices.of(condition.task, condition.method)
        if f"{condition.task}/{condition.method}" in source.outdated_choices:
            self.outdated_choices.append(f"{condition.task}/{name}")


@dataclass(frozen=True)
class PairwiseVerdict:
    task: str
    baseline: str
    finding: Finding  # on the claim that the method beats it


def at_last_stage(ours: Sample, theirs: Sample, rule: Rule, theirs_grow: bool = False) -> Finding:
    """Judge on `least_seeds` seeds, or twice or four times as many, and so on.

    The stages spend ½, ¼, ⅛ and so on of `alpha`, so it holds however often seeds are added.
    """
    seeds, parts = rule.claims.least_seeds, 2
    while 2 * seeds <= len(ours):
        seeds, parts = 2 * seeds, 2 * parts
    if theirs_grow:
        theirs = theirs[:seeds]
    finding = compare(ours[:seeds], theirs, replace(rule, alpha=rule.alpha / parts))
    if len(ours) > seeds:
        return with_note(finding, f"seeds past {seeds} count once there are {2 * seeds}")
    return finding


def pairwise_verdicts(results: Compared) -> Iterator[PairwiseVerdict]:
    """Judge the method against each baseline. The verdicts share claims.yaml's `alpha`."""
    ladders = groupby(lambda condition: (condition.task, condition.method), results.conditions)
    baselines = [(task, method) for task, method in ladders if method != results.method]
    for task, baseline in baselines:
        ours = ladders[task, results.method]
        theirs = ladders[task, baseline]
        our_areas = by_rung(results, ours, "area")
        their_areas = by_rung(results, theirs, "area")
        retrained = all(condition.task != task for condition in results.published)
        claims, luck = results.claims, luck_of(results, ours, theirs)
        rule = Rule("beats", claims, claims.alpha / len(baselines), luck=luck)
        finding = withheld(
            at_last_stage(our_areas, their_areas, rule, retrained),
            unsound(ours, theirs) or shared(ours, theirs),
            gaps(results, ours, "area"),
            gaps(results, theirs, "area"),
        )
        yield PairwiseVerdict(task, baseline, noting_divergence(finding, ours + theirs))
