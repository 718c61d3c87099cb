"""Reads results/published/ as if it were a plan's run directories."""

from contextlib import suppress
from pathlib import Path

from rrm.analysis.results import Results
from rrm.config.errors import UserError
from rrm.planning.identity import Identities
from rrm.planning.plan import PlannedComputation, PlannedRun
from rrm.records import published
from rrm.records.computation import COMPUTATION_MANIFEST, read_computation
from rrm.records.run import Run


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

    def _folder(self, computation: PlannedComputation) -> Path | None:
        folder = self._version(published.computation_folder(computation), COMPUTATION_MANIFEST)
        if folder:
            read_computation(folder)
        return folder

    def outdated_runs(self) -> list[Run]:
        """Those whose hash today's code and packages would not give."""
        identities, runs = Identities(self.root), self.runs.values()
        traced = [cell.config for cell in self.cells if cell.runs and cell.runs[0].fingerprint]
        with suppress(UserError):  # a component is gone, which the next line finds too
            identities.prepare(traced)
        return [x for x in runs if not (x.fingerprint and identities.still_gives(x.config, x.hash))]
