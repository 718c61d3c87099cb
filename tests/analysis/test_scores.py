"""The table of scores has a row for each run, and is built once."""

import pickle
import weakref

import numpy as np
import pytest

from rrm.analysis.results import Results
from rrm.analysis.scores import by_rung, normalised, score_table
from rrm.records.run import CURVE, MANIFEST
from tests.records_on_disk import exact_clock, write_score


@pytest.fixture
def plan(study):
    """A run scores a tenth of its rung, plus a hundredth of its seed."""
    selection = {"groups": "exploration", "envs": "clock", "methods": "ppo", "seeds": 2}
    made = study.untraced_plan(scale="standard", **selection)
    for run in made.runs:
        write_score(study.root, run, run.config.rung / 10 + run.config.seed / 100)
    return made


def test_each_run_has_a_row_and_a_seed_that_lacks_a_rung_is_not_compared(study, plan):
    lost = next(run for run in plan.runs if (run.config.rung, run.config.seed) == (1, 0))
    (study.root / lost.directory / MANIFEST).unlink()
    results = Results(study.root, plan)
    table = score_table(results)
    assert table[["rung", "seed"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 1], [2, 0], [2, 1]]
    assert list(table["normalised_area"]) == pytest.approx([0, 0.01, 0.11, 0.2, 0.21], abs=1e-5)
    random_score, _ = exact_clock(plan.runs[0].config.env, "discounted_return")
    assert table["area"][0] == pytest.approx(random_score)
    assert table["normalised_greedy"].isna().all()
    assert normalised(results, results.conditions, "final") == pytest.approx([0.11])
    assert len(by_rung(results, results.conditions, "final")) == 0


def test_the_table_is_built_once_and_neither_follows_nor_outlives_its_results(study, plan):
    results = Results(study.root, plan)
    areas = by_rung(results, results.conditions, "area")
    copy = pickle.loads(pickle.dumps(results))
    np.testing.assert_array_equal(by_rung(copy, copy.conditions, "area"), areas)
    for run in plan.runs:
        (study.root / run.directory / CURVE).unlink()
    np.testing.assert_array_equal(by_rung(results, results.conditions, "area"), areas)
    table = weakref.ref(score_table(results))
    del results
    assert table() is None
