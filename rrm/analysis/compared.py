"""A comparison sets a plan's own runs beside the published baselines."""

from dataclasses import replace
from pathlib import Path

from toolz import groupby

from rrm.analysis.published import Published
from rrm.analysis.results import Condition, Results
from rrm.config.choices import Choice
from rrm.config.params import EXPLORATION, FIGURE_4
from rrm.records.plan import BONUS_MAP, TASK, Baselines, Plan, PlannedRun


class Compared(Results):
    """The baselines come first in `conditions`, so they alone decide what an aggregate covers."""

    def __init__(self, root: Path, plan: Plan) -> None:
        super().__init__(root, plan)
        assert plan.comparison is not None
        self.method, self.against = plan.comparison.method, plan.comparison.against
        self.trained = self.conditions  # here, in the order of the plan's
        self.tuned: dict[tuple[str, str], Choice | None] = {
            (condition.task, condition.method): plan.choices.of(condition.task, condition.method)
            for condition in self.conditions
        }
        self.outdated_choices = list(plan.outdated_choices)
        self.published: list[Condition] = []
        for folder, tasks in groupby(
            lambda x: x[1].folder, plan.comparison.published.items()
        ).items():
            self._adopt(Path(folder), dict(tasks))
        self.conditions = sorted(
            self.published + self.trained, key=lambda condition: condition.method == self.method
        )

    def choice_of(self, condition: Condition) -> Choice | None:
        return self.tuned[condition.task, condition.method]

    def label_of(self, baseline: str) -> str:
        """A method may meet its own published runs."""
        return f"{baseline} (published)" if baseline == self.method else baseline

    def _adopt(self, folder: Path, by_task: dict[str, Baselines]) -> None:
        def is_wanted(run: PlannedRun) -> bool:
            wanted = by_task.get(run.config.task)
            if wanted is None or run.group != wanted.group:
                return False
            return run.config.method in wanted.methods and run.config.rung in wanted.rungs

        source = Published(self.root, folder, is_wanted)
        for condition in source.conditions:
            name = self.label_of(condition.method)
            config = condition.config.model_copy(update={"method": name})
            self.published.append(
                replace(condition, config=config, group=EXPLORATION, panel=FIGURE_4)
            )
            self.tuned[condition.task, name] = source.choice_of(condition)
            if f"{condition.task}/{condition.method}" in source.plan.outdated_choices:
                self.outdated_choices.append(f"{condition.task}/{name}")
        older = source.outdated_computations()
        for item, stored in source.computations:
            if item.subject.get("task") not in by_task:
                continue
            if item.name == TASK:
                self.computations.append((item, stored))
            elif item.name == BONUS_MAP and item not in older:
                subject = item.subject | {"method": self.label_of(item.subject["method"])}
                self.computations.append((replace(item, subject=subject), stored))
