"""Reads results/published/ as if it were a plan's run directories."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rrm.analysis.results import Condition, Results
from rrm.config.choices import Choice
from rrm.records import published
from rrm.records.computation import COMPUTATION_MANIFEST
from rrm.records.plan import PlannedComputation, PlannedRun
from rrm.records.run import Run


class Published(Results):
    def __init__(
        self,
        root: Path,
        folder: Path = published.PUBLISHED,
        only: Callable[[PlannedRun], bool] = lambda run: True,
    ) -> None:
        """`root` is the study whose claims.yaml applies, wherever `folder` is.

        Reading all runs takes seconds, which `only` saves.
        """
        self.folder = root / folder
        plan = published.read_index(root, folder)
        super().__init__(root, replace(plan, runs=list(filter(only, plan.runs))))

    def tuning_record(self, choice: Choice) -> Path:
        return self.folder / published.INDEX.name

    def _version(self, folder: Path, manifest: str) -> Path | None:
        here = self.folder / folder.relative_to(published.PUBLISHED)
        found = next(published.versions(here, manifest), None)
        if found is None:
            self.missing[folder] = "not published yet"
        return found

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        wanted = published.condition_folder(planned)
        folder = self._version(wanted, published.CONDITION_MANIFEST)
        runs = published.read_condition(folder) if folder else []
        digests = {planned[0].identity.task_digest, *(run.task_digest for run in runs)}
        if len(digests - {None}) > 1:
            self.missing[wanted] = "published for an earlier version of its task"
            return []
        return runs

    def _seed_count(self, planned: list[PlannedRun], found: list[Run]) -> int:
        """An older condition that stands in is whole with the seeds that it has."""
        return len(found or planned)

    def _folder(self, computation: PlannedComputation) -> Path | None:
        folder = self._version(published.computation_folder(computation), COMPUTATION_MANIFEST)
        if folder:
            published.check(folder / COMPUTATION_MANIFEST)
        return folder

    def current_conditions(self) -> list[Condition]:
        """Return those whose runs are the planned ones, and stand in for no newer ones."""
        planned = {run.hash for run in self.plan.runs}
        return [x for x in self.conditions if x.runs and all(run.hash in planned for run in x.runs)]

    def outdated_runs(self) -> list[Run]:
        """Return those that stand in for newer ones, or have no fingerprint to tell by."""
        planned = {run.hash for run in self.plan.runs}
        return [x for x in self.runs.values() if not (x.fingerprint and x.hash in planned)]

    def outdated_computations(self) -> list[PlannedComputation]:
        """Return those for which an older one stands in."""
        return [item for item, folder in self.computations if not folder.name.endswith(item.hash)]
