"""MLflow ranks the methods of one task, by means over all of their seeds."""

import json
import shutil

import pytest

from rrm.analysis.compared import Compared
from rrm.analysis.results import Results
from rrm.tracking import rankings, store
from rrm.tracking.sync import rank_own, rank_published
from tests.baselines_on_disk import publish_scores, write_scores


def ranked(rung=1):
    """Return what the saved view of a rung shows, by name."""
    client = store.open_client()
    experiment = client.get_experiment_by_name(store.METHODS_EXPERIMENT)
    views = [json.loads(x) for key, x in experiment.tags.items() if "sharedViewState" in key]
    found = {}
    for view in (x for x in views if x["name"].startswith(f"clock, rung {rung}, ppo, 3,000,000")):
        state = json.loads(view["state"])
        order = [f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"]
        runs = client.search_runs([experiment.experiment_id], state["searchFilter"], order_by=order)
        found |= {run.info.run_name.partition(",")[0]: run.data for run in runs}
    return found


def test_a_method_is_ranked_among_the_baselines_once_it_has_all_its_seeds(study):
    publish_scores(study, {"ppo": 0.2, "rnd-tru": 0.6}, scale="standard", seeds=5, rungs=1)
    rank_published(rankings.published_standings())
    study.set("methods/mine", {"agent": "ppo", "bonus": "placebo"})

    def compared(seeds, stored):
        plan = study.untraced_plan(compare="mine", baselines="results/published", seeds=seeds)
        write_scores(study, plan, {"mine": 0.4})
        for run in plan.runs[stored:]:
            shutil.rmtree(study.root / run.directory)
        rank_own(Compared(study.root, plan))
        return {name: data.metrics["score"] for name, data in ranked().items()}

    assert list(compared(5, stored=4)) == ["rnd-tru", "ppo"]
    scores = compared(5, stored=5)
    assert list(scores) == ["rnd-tru", "mine (yours", "ppo"]
    assert list(scores.values()) == pytest.approx([0.6, 0.4, 0.2], abs=1e-4)
    # Five seeds 0.01 apart have a standard error of 0.00707, and t(4) is 2.776.
    assert ranked()["mine (yours"].metrics["score_high"] == pytest.approx(0.41963, abs=1e-4)
    for seeds in (10, 5):  # ten average 0.425, and five of them don't replace that
        assert compared(seeds, stored=seeds)["mine (yours"] == pytest.approx(0.425, abs=1e-4)

    study.set("methods/mine/steps", 1000)
    shorter = study.untraced_plan(scale="standard", envs="clock", methods="mine", rungs=1, seeds=1)
    write_scores(study, shorter, {"mine": 0.9})
    rank_own(Results(study.root, shorter))
    assert next(iter(ranked())) == "rnd-tru"

    rank_published(rankings.published_standings()[:1])
    assert list(ranked()) == ["mine (yours", "ppo"]
