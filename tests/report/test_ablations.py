import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.report import ablations
from rrm.report.document import Chapter
from rrm.report.exploration import curves_figure
from tests.records_on_disk import write_example


def test_a_variant_is_set_against_the_first_method_of_its_agent(study):
    scores = {"ppo": 0.3, "ppo-untuned": 0.2, "sac": 0.1, "sac-untuned": 0.15}
    study.set("scales/smoke/ablations", {"entropy": {"envs": "clock", "methods": [*scores]}})
    plan = study.untraced_plan(groups="ablations", seeds=5)
    for run in plan.runs:
        score = scores[run.config.method] + 0.01 * run.config.seed
        curve = [{"step": 1, "episodes": 1, "discounted_return": score}]
        write_example(study.root / run.directory, curve, {}, run.config)
    ablations.write(Chapter(study.root, "", ""), Results(study.root, plan))
    table = pd.read_csv(study.root / "tables/ablation-entropy-differences.csv")
    assert list(table["comparison"]) == ["ppo-untuned − ppo", "sac-untuned − sac"]
    # The standard error is 0.01, and t(8) is 2.306.
    assert list(table["low"]) == pytest.approx([-0.1 - 0.02306, 0.05 - 0.02306], abs=1e-5)


def test_each_task_in_a_row_has_its_own_scale(study):
    scores = {"clock": 0.3, "rocksample": 15}
    study.set("scales/smoke/ablations", {"both": {"envs": [*scores], "methods": "ppo"}})
    plan = study.untraced_plan(groups="ablations", seeds=1)
    for run in plan.runs:
        curve = [{"step": 1, "episodes": 1, "discounted_return": scores[run.config.task]}]
        write_example(study.root / run.directory, curve, {}, run.config)
    results = Results(study.root, plan)
    clock, rocksample = curves_figure(results, results.cells, "discounted_return", "").axes
    assert clock.get_ylim()[1] < 1 < 15 < rocksample.get_ylim()[1]
