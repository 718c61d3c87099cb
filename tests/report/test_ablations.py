import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.report import ablations
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter
from tests.records_on_disk import write_example, write_score


def test_a_variant_is_set_against_the_first_method_of_its_agent(study):
    for agent in ("ppo", "sac"):
        row = {"extends": agent, "group": "ablations", "agent": {"width": 5}}
        study.set(f"methods/{agent}-narrow", row)
    scores = {"ppo": 0.3, "ppo-narrow": 0.2, "sac": 0.1, "sac-narrow": 0.15}
    study.set("scales/smoke/panels/ablations", {"width": {"envs": "clock", "methods": [*scores]}})
    plan = study.untraced_plan(groups="ablations", seeds=5)
    for run in plan.runs:
        score = scores[run.config.method] + 0.01 * run.config.seed
        curve = [{"step": 1, "episodes": 1, "discounted_return": score}]
        write_example(study.root / run.directory, curve, {}, run.config)
    ablations.write(Chapter(study.root, "", ""), Results(study.root, plan))
    table = pd.read_csv(study.root / "tables/ablation-width-differences.csv")
    assert list(table["comparison"]) == ["ppo-narrow − ppo", "sac-narrow − sac"]
    # The standard error is 0.01, and t(8) is 2.306.
    assert list(table["low"]) == pytest.approx([-0.1 - 0.02306, 0.05 - 0.02306], abs=1e-5)


def test_each_task_in_a_row_has_its_own_scale(study):
    scores = {"clock": 0.3, "rocksample": 15}
    study.set("scales/smoke/panels/ablations", {"both": {"envs": [*scores], "methods": "ppo"}})
    plan = study.untraced_plan(groups="ablations", seeds=1)
    for run in plan.runs:
        curve = [{"step": 1, "episodes": 1, "discounted_return": scores[run.config.task]}]
        write_example(study.root / run.directory, curve, {}, run.config)
    results = Results(study.root, plan)
    clock, rocksample = curves_figure(results, results.conditions, "discounted_return", "").axes
    assert clock.get_ylim()[1] < 1 < 15 < rocksample.get_ylim()[1]


def panel_beside_figure_4(study, settings, levels):
    """Figure 4 ranks the methods as they are listed. Return the panel's sentences."""
    panel = {"envs": "clock", "rungs": 0, "methods": [*levels], "set": settings}
    study.set("scales/smoke/panels/ablations", {"other": panel})
    groups = "exploration,ablations"
    methods = ",".join(levels)
    plan = study.untraced_plan(groups=groups, envs="clock", methods=methods, seeds=2, rungs=0)
    in_figure_4 = dict(zip(levels, (0.4, 0.3, 0.2, 0.1), strict=True))
    for run in plan.distinct_runs:
        scores = levels if run.group == "ablations" else in_figure_4
        write_score(study.root, run, scores[run.config.method])
    chapter = Chapter(study.root, "", "")
    ablations.write(chapter, Results(study.root, plan))
    return [line for block in chapter.blocks for line in block.get("lines", [])]


def test_a_panel_with_other_settings_says_how_far_the_order_holds(study):
    levels = {"rnd-tru": 0.7, "rnd-gru": 0.8, "rnd-fc": 0.6, "ppo": 0.5}
    # Two ranks differ by 1, so the correlation is 1 - 6 * 2 / (4 * 15).
    assert panel_beside_figure_4(study, {"agent": {"width": 24}}, levels) == [
        "Under PPO the order here is rnd-gru 0.80, rnd-tru 0.70, rnd-fc 0.60, ppo 0.50. With "
        "Figure 4's settings it is rnd-tru 0.40, rnd-gru 0.30, rnd-fc 0.20, ppo 0.10. "
        "Spearman's rank correlation is 0.80."
    ]
    table = pd.read_csv(study.root / "tables/ablation-other-scores.csv")
    assert dict(zip(table["method"], table["mean"], strict=True)) == pytest.approx(levels, abs=1e-4)


def test_figure_4s_own_runs_are_not_set_against_themselves(study):
    levels = dict.fromkeys(["rnd-tru", "rnd-gru", "rnd-fc", "ppo"], 0.9)
    assert panel_beside_figure_4(study, {}, levels) == [
        "Under PPO, the best bonuses by mean score over Clock are: rnd-tru 0.40, rnd-gru 0.30, "
        "rnd-fc 0.20. With no bonus it is 0.10."
    ]
