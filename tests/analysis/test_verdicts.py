"""Records on the disk lead, through claims.yaml, to the right verdicts."""

import numpy as np
import pytest

from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from rrm.config.claims import load_claims
from rrm.config.errors import UserError
from rrm.records.computation import write_computation
from tests.records_on_disk import write_score

GAINS = {"ppo": 0.0, "rnd-fc": 0.6, "rnd-gru": 0.3, "rnd-tru": 0.3, "ppo-icm": 0.3}


def planted(study, scale, gains):
    """A gain is one for all rungs, or a list with one for each."""
    (study.root / "tuning/standard.json").unlink(missing_ok=True)
    study.set("scales/standard/rungs", [0, 1, 2])
    selection = {"groups": "exploration", "envs": "clock", "methods": [*gains], "seeds": 5}
    plan = study.untraced_plan(scale=scale, **selection)
    for run in plan.runs:
        gain = np.broadcast_to(gains[run.config.method], 3)[run.config.rung]
        write_score(study.root, run, 0.3 + gain + 0.01 * run.config.seed)
    return Results(study.root, plan)


def findings(study, scale, gains=GAINS, rung=None):
    verdicts = judge(planted(study, scale, gains), rung)
    return {(verdict.name, verdict.task): verdict.finding for verdict in verdicts}


def test_the_papers_claims_get_the_verdicts_of_planted_scores(study):
    found = findings(study, "standard")
    outcomes = [
        found[f"ppo-history-beats-{x}", "clock"].outcome for x in ("none", "icm", "observations")
    ]
    assert outcomes == ["supported", "inconclusive", "contradicted"]
    assert found["ppo-history-beats-none", "pointmaze"].outcome == "not judged"
    won = found["ppo-history-beats-none", "clock"]
    # The standard error is 0.01, and t(8) is 2.306 at 0.05 / 2 sides.
    # 15 runs can miss a share of 0.218, which would lift the plain agent from 0.32 to 1.
    low = 0.3 - np.hypot(0.02306, 0.218 * 0.68)
    assert (won.seeds, won.interval.low) == (5, pytest.approx(low, abs=1e-4))


def test_a_score_is_the_mean_over_the_rungs_and_each_can_be_judged_apart(study):
    gains = {"ppo": 0, "rnd-gru": [0, 0.3, 0.6], "rnd-tru": [0, 0.3, 0.6]}
    key = "ppo-history-beats-none", "clock"
    effects = [findings(study, "standard", gains, x)[key].interval.value for x in (None, 0, 2)]
    assert effects == pytest.approx([0.3, 0, 0.6], abs=1e-5)


@pytest.mark.parametrize(
    ("oracle", "placebo", "weak"),
    [([0, 0, 0.31], 0, False), (0.29, 0, True), (0.5, 0.25, True), (0.5, [0.5, 0, 0.5], False)],
)
def test_a_task_agent_pair_is_weak_unless_its_oracle_leads_both_controls_on_a_rung(
    study, oracle, placebo, weak
):
    sac = {"sac": 0.0, "sac-gru": 0.3, "sac-tru": 0.3, "sac-oracle": 0.4}
    controls = {"ppo-oracle": oracle, "ppo-placebo": placebo}
    found = findings(study, "standard", GAINS | sac | controls)
    under_ppo, under_sac = (found[f"{x}-history-beats-none", "clock"] for x in ("ppo", "sac"))
    assert (under_ppo.outcome, "weak" in under_ppo.note) == ("supported", weak)
    assert (under_sac.outcome, under_sac.note) == ("supported", "")


def test_quick_judges_nothing_about_learning(study):
    assert {finding.outcome for finding in findings(study, "quick").values()} == {"not judged"}


def test_every_comparison_has_runs_at_the_published_scale(study):
    planned = {
        (condition.panel, condition.config.task, condition.config.method)
        for condition in study.conditions(scale="standard")
    }
    for name, claim in load_claims(study.root).claims.items():
        rule = claim.compare
        if rule and rule.measure != "coverage":
            for method in filter(lambda x: isinstance(x, str), [*rule.methods, rule.other]):
                for task in rule.envs:
                    assert any((panel, task, method) in planned for panel in rule.panels), name


def test_a_mistake_in_a_rule_names_its_line(study):
    study.replace("relation: beats", "relaton: beats", "claims.yaml")
    with pytest.raises(UserError, match=r"claims.yaml:\d+: .*Did you mean 'relation'"):
        load_claims(study.root)


def test_each_clock_of_section_3_is_judged_alone(study):
    plan = study.plan(scale="standard", groups="counts")
    (counts,) = plan.computations
    lags = {"horizon 20, modulus 7": -0.2, "horizon 30, modulus 61": 0.2}
    rows = [
        f'"{clock}",0.1,{kind},{seed},{level + 0.01 * seed}\n'
        for clock, lag in lags.items()
        for kind, level in (("states", 0.5), ("observations", 0.5 - lag))
        for seed in range(5)
    ]
    table = "".join(["clock,scale,counts,seed,coverage\n", *rows]).encode()
    write_computation(study.root / counts.directory, {}, {"curves.csv": table})
    verdicts = judge(Results(study.root, plan))
    found = {verdict.name: verdict.finding.outcome for verdict in verdicts}
    assert found["observations-too-coarse"] == "supported"
    assert found["observations-too-coarse-on-7"] == "contradicted"
