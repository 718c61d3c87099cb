import pytest

from rrm.analysis.results import Results
from rrm.report import findings
from rrm.report.document import Chapter
from tests.records_on_disk import write_score

SCORES = {"ppo": 0.2, "rnd-fc": 0.7, "rnd-gru": 0.15, "rnd-tru": 0.45, "ppo-oracle": 0.9}


def lines_of(study, scores, seeds):
    selection = {"envs": "clock", "methods": ",".join(scores), "seeds": seeds}
    plan = study.untraced_plan(scale="standard", groups="exploration", **selection)
    for run in plan.runs:
        write_score(study.root, run, scores[run.config.method])
    chapter = Chapter(study.root, "", "")
    findings.write(chapter, Results(study.root, plan))
    return chapter.blocks[-1]["lines"]


def test_every_number_of_the_findings_follows_from_the_runs(study):
    ranking, paper, pairs = lines_of(study, SCORES, 40)
    assert ranking.endswith(
        "over Clock are: rnd-fc 0.70, rnd-tru 0.45, rnd-gru 0.15. With no bonus it is 0.20. "
        "With the oracle's it is 0.90."
    )
    # The TRU beats the GRU. Neither beats observations, and the GRU loses to no bonus.
    assert paper == "Verdicts on the paper's claims: 1 supported, 2 contradicted."
    assert pairs == "1 of 1 pairs of task and agent can tell methods apart."


@pytest.mark.parametrize(("placebo", "warned"), [(0.25, False), (0.5, True)])
def test_a_placebo_is_no_bonus_and_its_lead_is_named(study, placebo, warned):
    lines = lines_of(study, {"ppo": 0.2, "ppo-placebo": placebo, "rnd-fc": 0.1}, 2)
    ending = f"are: rnd-fc 0.10. With no bonus it is 0.20. With the placebo's it is {placebo:.2f}."
    assert lines[0].endswith(ending)
    warnings = [line.split(". ")[0] for line in lines if line.startswith("A placebo")]
    warning = "A placebo that pays noise leads the plain agent by 0.30 on Clock under PPO"
    assert warnings == ([warning] if warned else [])
