from rrm.analysis.results import Results
from rrm.report import findings
from rrm.report.document import Chapter
from tests.records_on_disk import write_score

SCORES = {"ppo": 0.2, "rnd-fc": 0.7, "rnd-gru": 0.15, "rnd-tru": 0.45, "ppo-oracle": 0.9}


def test_every_number_of_the_findings_follows_from_the_runs(study):
    selection = {"envs": "clock", "methods": ",".join(SCORES), "seeds": 40}
    plan = study.untraced_plan(scale="standard", groups="exploration", **selection)
    for run in plan.runs:
        write_score(study.root, run, SCORES[run.config.method])
    findings.write(chapter := Chapter(study.root, "", ""), Results(study.root, plan))
    ranking, paper, cells = chapter.blocks[-1]["lines"]
    assert ranking.endswith(
        "over Clock are: rnd-fc 0.70, rnd-tru 0.45, rnd-gru 0.15. With no bonus it is 0.20. "
        "With the oracle's it is 0.90."
    )
    # The TRU beats the GRU. Neither beats observations, and the GRU loses to no bonus.
    assert paper == "Verdicts on the paper's claims: 1 supported, 2 contradicted."
    assert cells.startswith("1 of 1 pairs")
