import numpy as np
import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.report import ladders, verdicts
from rrm.report.document import Chapter
from tests.records_on_disk import write_score


def test_scores_seeds_that_solve_and_censored_first_rewards(study):
    selection = {"groups": "exploration", "envs": "clock", "methods": "ppo", "seeds": 5}
    plan = study.untraced_plan(scale="standard", **selection)
    for run in plan.runs:
        if run.config.seed < (5, 3, 1)[run.config.rung]:
            write_score(study.root, run, 0.9, first_reward=100 * run.config.seed)
        else:
            write_score(study.root, run, 0.0)
    ladders.write(Chapter(study.root, "", ""), Results(study.root, plan))
    scores, solved, first = (
        pd.read_csv(study.root / f"tables/{x}.csv") for x in ("scores", "solved", "first-reward")
    )
    assert list(scores["mean"]) == pytest.approx([0.9 * 9 / 15], abs=1e-5)
    assert list(solved["solved"]) == [5, 3, 1]
    assert (list(first["median"]), list(first["censored"])) == ([200, 200, np.inf], [0, 2, 4])


def test_rung_0s_verdict_and_each_rungs_effect_stand_apart(study):
    selection = {"envs": "clock", "methods": "rnd-tru,rnd-gru", "seeds": 40}
    plan = study.untraced_plan(scale="standard", groups="exploration", **selection)
    for run in plan.runs:
        gain = 0.2 * run.config.rung if run.config.method == "rnd-tru" else 0
        write_score(study.root, run, 0.4 + gain)
    verdicts.write(Chapter(study.root, "", ""), Results(study.root, plan))
    claim = "Under PPO, the TRU beats the GRU"
    for name, expected in (("at-a-glance", "supported"), ("on-rung-0", "no effect")):
        table = pd.read_csv(study.root / f"tables/verdicts-{name}.csv", index_col="claim")
        assert table.loc[claim, "Clock"] == expected
    effects = pd.read_csv(study.root / "tables/effects-by-rung.csv")
    assert list(effects["effect"]) == pytest.approx([0, 0.2, 0.4], abs=1e-5)
