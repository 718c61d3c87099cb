"""MLflow shows the published runs, and each run's place in its plan."""

import pytest

from rrm.analysis.results import Results
from rrm.tracking import store
from rrm.tracking.sync import sync, sync_published
from tests.baselines_on_disk import publish_scores, write_scores


def found(experiment, query):
    client = store.open_client()
    return client.search_runs([store.open_experiment(client, experiment)], query)


def test_runs_are_found_by_their_place_with_the_measures_of_their_verdicts(study):
    publish_scores(study, {"ppo": 0.2, "rnd-tru": 0.6}, scale="standard", seeds=1)
    plan = study.untraced_plan(groups="exploration", methods="ppo")
    write_scores(study, plan, {"ppo": 0.4})
    assert (sync(), sync_published(), sync_published()) == (1, 6, 0)
    assert not found("rrm", "tags.scale = 'smoke'")

    sync(latest=Results(study.root, plan))
    (own,) = found("rrm", "tags.scale = 'smoke' and tags.panel = 'figure-4'")
    assert own.data.metrics["normalised_area"] == pytest.approx(0.38, abs=1e-4)
    runs = found("rrm-published", "tags.task = 'clock' and tags.rung = '2'")
    scores = {run.data.tags["method"]: run.data.metrics["normalised_final"] for run in runs}
    assert scores == pytest.approx({"ppo": 0.18, "rnd-tru": 0.58}, abs=1e-4)
