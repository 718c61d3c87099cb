import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rrm.analysis.effects import effect
from rrm.analysis.results import Results
from rrm.report import findings, rankings, threats
from rrm.report.document import Chapter
from tests.records_on_disk import write_flat, write_score

SCORES = {"ppo": 0.2, "rnd-fc": 0.7, "rnd-gru": 0.15, "rnd-tru": 0.45, "ppo-oracle": 0.9}


def results_of(study, scores, seeds, envs="clock"):
    """`scores` has each method's score, or a function from a run's config to it."""
    selection = {"envs": envs, "methods": ",".join(scores), "seeds": seeds}
    plan = study.untraced_plan(scale="standard", groups="exploration", **selection)
    for run in plan.runs:
        score = scores[run.config.method]
        score = score(run.config) if callable(score) else score
        if run.config.task == "rocksample":
            write_flat(study.root, run, 0.16 + (16 - 0.16) * score)  # its bounds in claims.yaml
        else:
            write_score(study.root, run, score)
    return Results(study.root, plan)


def lines_of(results, module=findings):
    chapter = Chapter(results.root, "", "")
    module.write(chapter, results)
    return chapter.blocks[-1]["lines"]


def test_every_number_of_the_findings_follows_from_the_runs(study):
    paper, ranking = lines_of(results_of(study, SCORES, 40))
    assert ranking.endswith(
        "over Clock are: rnd-fc 0.70, rnd-tru 0.45, rnd-gru 0.15. With no bonus it is 0.20. "
        "With the oracle's it is 0.90."
    )
    # The TRU beats the GRU. Neither beats observations, and the GRU loses to no bonus.
    assert paper == "Verdicts on the paper's claims: 1 supported, 2 contradicted."
    leads = pd.read_csv(study.root / "tables/findings.csv")
    assert list(leads["value"]) == pytest.approx([0.25, -0.25, -0.55, 0.3], abs=1e-4)


@pytest.mark.parametrize(
    ("placebo", "lead"),
    [
        (lambda config: 0.1 + 0.3 * config.seed, None),
        (0.25, "0.05 (0.05 to 0.05)"),
        (0.5, "0.30 (0.30 to 0.30)"),
    ],
)
def test_a_placebo_is_no_bonus_and_a_clear_or_large_lead_of_its_is_named(study, placebo, lead):
    lines = lines_of(results_of(study, {"ppo": 0.2, "ppo-placebo": placebo, "rnd-fc": 0.1}, 2))
    assert "are: rnd-fc 0.10. With no bonus it is 0.20. With the placebo's" in lines[0]
    warnings = [line.split(". ")[0] for line in lines if line.startswith("A placebo")]
    warning = f"A placebo that pays noise leads the plain agent by {lead} on Clock under PPO"
    assert warnings == ([warning] if lead else [])


def test_an_effect_weighs_its_tasks_alike(study):
    def varying(config):
        return {"clock": 0.3, "rocksample": 0.7}[config.task] + 0.1 * (config.seed - 1)

    (study.root / "tuning/standard.json").unlink()
    results = results_of(study, {"rnd-tru": varying, "ppo": 0.1}, 3, "clock,rocksample")
    found = effect(results, results.conditions, "rnd-tru", "ppo")
    # Each task's mean has a variance of 0.01 / 3, on 2 degrees of freedom.
    half_width = stats.t.ppf(0.975, 4) * np.sqrt(2 * 0.01 / 3) / 2
    expected = {"value": 0.4, "low": 0.4 - half_width, "high": 0.4 + half_width}
    assert vars(found.lead) == pytest.approx(expected, abs=1e-4)
    assert effect(results, results.conditions, "rnd-tru", "rnd-gru") is None


def test_a_ranking_is_sorted_and_has_a_line_at_the_plain_agent(study):
    results = results_of(study, SCORES, 2)
    (ax,) = rankings.figure(results, results.conditions).axes
    order = [label.get_text() for label in ax.get_yticklabels()]
    assert order == ["ppo-oracle", "rnd-fc", "rnd-tru", "ppo", "rnd-gru"]
    assert list(ax.lines[-1].get_xdata()) == pytest.approx([0.2, 0.2], abs=1e-4)


def test_the_threats_name_the_sizes_the_weak_pairs_and_what_is_untuned(study):
    (study.root / "tuning/standard.json").unlink()
    results = results_of(study, {"ppo": 0.2, "ppo-oracle": 0.3}, 5, "rocksample,my-way-home")
    size, weak, tuning, *_ = lines_of(results, threats)
    assert size.startswith(
        "Size. Runs last 1,000,000 to 2,000,000 steps. Networks are 32 to 64 wide. "
        "Seeds a setting: 5. My Way Home is seen at 16 × 4 pixels."
    )
    assert weak.endswith("can show little: RockSample under PPO.")
    assert tuning == "Tuning. 4 of Figure 4's 4 pairs of task and method are untuned."
