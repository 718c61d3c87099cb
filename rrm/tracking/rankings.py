"""Ranks the methods in MLflow: one entry for each condition, and a saved view for each ranking."""

import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rrm.analysis.baselines import BASELINE_GROUPS
from rrm.analysis.compared import Compared
from rrm.analysis.published import Published
from rrm.analysis.results import Results
from rrm.analysis.standings import Standing, standings
from rrm.records.hashing import digest
from rrm.records.published import nearest
from rrm.report import plots
from rrm.tracking import store
from rrm.tracking.entries import Entry
from rrm.tracking.mirror import Mirror

YOURS, PUBLISHED = "yours", "published"
VIEW_TAG = "mlflow.sharedViewState."
BRIGHT = ("#FF00A0", "#00C8C8", "#7FCC00", "#FF3B00")  # for a user's methods
COLUMNS = [
    *(f"metrics.`{name}`" for name in ("score", "score_low", "score_high", "final_score")),
    "params.`seeds`",
    "tags.`source`",
]


def own_standings(latest: Results | None) -> list[Standing]:
    if latest is None:
        return []
    trained = latest.trained if isinstance(latest, Compared) else latest.conditions
    return list(standings(latest, trained))


def published_standings() -> list[Standing]:
    """These are the baselines'. A condition that only stands in for a newer one is not ranked."""
    source = Published(Path.cwd(), nearest(Path.cwd()), lambda run: run.group in BASELINE_GROUPS)
    return list(standings(source, source.current_conditions()))


def view_of(standing: Standing) -> str:
    return digest(standing.ranking)


def _view(standing: Standing) -> str:
    """This is the state of MLflow's page: sorted by score, with a large chart of the curves."""
    chart = {"uuid": "curves", "type": "LINE", "metricSectionId": "curves", "isGenerated": False}
    section = {"uuid": "curves", "name": "Mean over seeds", "display": True, "isReordered": True}
    state: dict[str, Any] = {
        "searchFilter": f"tags.view = '{view_of(standing)}'",
        "orderByKey": "metrics.`score`",
        "orderByAsc": False,
        "selectedColumns": COLUMNS,
        "runsHiddenMode": "SHOW_ALL",
        "compareRunCharts": [
            chart | {"metricKey": "discounted_return", "deleted": False, "lineSmoothness": 0}
        ],
        "compareRunSections": [section | {"columns": 1, "cardHeight": 500}],
        "isAccordionReordered": True,
        "globalLineChartConfig": {"xAxisKey": "step", "lineSmoothness": 0},
    }
    named = {"name": standing.ranking, "createdAt": int(1000 * time.time())}
    return json.dumps(state | named | {"state": json.dumps(state)})


def _key(standing: Standing, source: str) -> str:
    """Further seeds of a condition keep its key."""
    condition = standing.condition
    return digest([source, standing.ranking, condition.method, condition.runs[0].hash])


def _entry(standing: Standing, source: str) -> Entry:
    condition, runs = standing.condition, standing.condition.runs
    name = condition.method
    if source == YOURS:  # each version of its code is an entry
        name += f" (yours, {runs[0].hash[:6]})"
    bright = BRIGHT[int(runs[0].hash, 16) % len(BRIGHT)]
    colour = plots.colours([condition.method], [bright])[condition.method]
    settings = [run.config.flat() for run in runs]
    shared = {k: x for k, x in settings[0].items() if all(y.get(k) == x for y in settings)}
    return Entry(
        key=_key(standing, source),
        directory=runs[0].directory,
        name=name,
        params=shared | {"seeds": len(runs)},
        tags={"task": condition.task, "rung": condition.rung, "method": condition.method}
        | {"source": source, "ranking": standing.ranking, "view": view_of(standing)}
        | {"mlflow.runColor": colour},
        values=[*standing.curves(), *((k, round(x, 4), 0) for k, x in standing.scores().items())],
        status="FINISHED",
        version=str(len(runs)),
        started=min(run.record["started"] for run in runs),
        finished=max(run.record["finished"] for run in runs),
    )


class Rankings:
    def __init__(self) -> None:
        self.mirror = Mirror(store.METHODS_EXPERIMENT)

    def _changed(self, found: Iterable[Standing], source: str) -> Iterator[Entry]:
        """An entry never goes back to fewer seeds."""
        mirror = self.mirror
        for standing in found:
            seeds, key = len(standing.condition.runs), _key(standing, source)
            if not mirror.is_current(key, str(max(seeds, int(mirror.version_of(key) or 0)))):
                with mirror.alone(standing.condition.runs[0].directory):
                    view = VIEW_TAG + view_of(standing)
                    mirror.client.set_experiment_tag(mirror.experiment, view, _view(standing))
                    yield _entry(standing, source)

    def add(self, found: Iterable[Standing], source: str) -> None:
        self.mirror.write_all(self._changed(found, source))

    def keep_only_published(self, found: Iterable[Standing]) -> None:
        """Remove the entries of published runs that newer ones have replaced."""
        current = {_key(standing, PUBLISHED) for standing in found}
        for key, run in list(self.mirror.known.items()):
            if run.data.tags.get("source") == PUBLISHED and key not in current:
                self.mirror.remove(key)
