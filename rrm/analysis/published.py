"""Reads results/published/ as if it were a plan's run directories."""

from pathlib import Path

from rrm.analysis.results import Results
from rrm.config.currency import code_changed
from rrm.config.identity import Hasher
from rrm.config.plan import Computation, PlannedRun
from rrm.records import published
from rrm.records.run import Run
from rrm.records.study import STUDY_MANIFEST, read_study


class Published(Results):
    def __init__(self, root: Path) -> None:
        super().__init__(root, published.read_index(root))

    def _version(self, folder: Path, manifest: str) -> Path | None:
        found = next(published.versions(self.root / folder, manifest), None)
        if found is None:
            self.missing[folder] = "not published yet"
        return found

    def _seeds(self, planned: list[PlannedRun]) -> list[Run]:
        folder = self._version(published.cell_folder(planned), published.CELL_MANIFEST)
        return published.read_cell(folder) if folder else []

    def _folder(self, computation: Computation) -> Path | None:
        folder = self._version(published.computation_folder(computation), STUDY_MANIFEST)
        if folder:
            read_study(folder)
        return folder

    def outdated_runs(self) -> list[Run]:
        """Those whose hash today's code and packages would not give."""
        hasher = Hasher(self.root)
        return [run for run in self.runs.values() if code_changed(hasher, run.config, run.hash)]
