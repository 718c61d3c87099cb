"""From records on the disk, through claims.yaml, to verdicts."""

import pytest

from rrm.analysis.controls import tuning_gains
from rrm.analysis.results import Results
from rrm.analysis.verdicts import judge
from rrm.config.claims import load_claims
from rrm.config.errors import UserError
from rrm.records.computation import write_computation
from tests.records_on_disk import write_example

GAINS = {"ppo": 0.0, "rnd-fc": 0.4, "rnd-gru": 0.2, "rnd-tru": 0.2, "ppo-icm": 0.2}


def planted(study, scale, gains, groups="exploration"):
    plan = study.untraced_plan(scale=scale, groups=groups, envs="clock", methods=[*gains], seeds=5)
    for run in plan.runs:
        score = 0.529 * (0.3 + gains[run.config.method] + 0.01 * run.config.seed)
        curve = [{"step": 1, "episodes": 1, "discounted_return": score}]
        write_example(study.root / run.directory, curve, {}, run.config)
    return Results(study.root, plan)


def findings(study, scale, gains=GAINS):
    return {(v.name, v.task): v.finding for v in judge(planted(study, scale, gains))}


def test_the_papers_claims_get_the_verdicts_of_planted_scores(study):
    found = findings(study, "standard")
    outcomes = [
        found[f"ppo-history-beats-{x}", "clock"].outcome for x in ("none", "icm", "observations")
    ]
    assert outcomes == ["supported", "inconclusive", "contradicted"]
    assert found["ppo-history-beats-none", "pointmaze"].outcome == "not judged"
    won = found["ppo-history-beats-none", "clock"]
    # The standard error is 0.01, and t(8) is 3.677 at 0.05 / (2 sides × 2 methods × 4 tasks).
    assert (won.seeds, won.interval.low) == (5, pytest.approx(0.2 - 0.03677, abs=1e-4))


@pytest.mark.parametrize(("oracle", "weak"), [(0.03, False), (0.02, True), (-0.2, True)])
def test_a_cell_is_weak_unless_its_own_oracle_beats_no_bonus(study, oracle, weak):
    # The interval reaches t(8) × 0.01 = 0.023 to each side.
    sac = {"sac": 0.0, "sac-gru": 0.2, "sac-tru": 0.2, "sac-oracle": 0.2}
    found = findings(study, "standard", GAINS | sac | {"ppo-oracle": oracle})
    under_ppo, under_sac = (found[f"{x}-history-beats-none", "clock"] for x in ("ppo", "sac"))
    assert (under_ppo.outcome, "weak" in under_ppo.note) == ("supported", weak)
    assert (under_sac.outcome, under_sac.note) == ("supported", "")


@pytest.mark.parametrize(("gain", "named"), [(0.03, True), (0.02, False), (-0.2, False)])
def test_a_gain_from_tuning_the_entropy_is_named_only_if_it_is_clear(study, gain, named):
    results = planted(study, "standard", {"ppo": gain, "ppo-untuned": 0.0}, "ablations")
    found = {cell: finding.interval.value for cell, finding in tuning_gains(results).items()}
    assert found == ({("clock", "ppo"): pytest.approx(gain, abs=1e-4)} if named else {})


def test_quick_judges_nothing_about_learning(study):
    assert {finding.outcome for finding in findings(study, "quick").values()} == {"not judged"}


def test_every_comparison_has_runs_at_the_published_scale(study):
    planned = {(r.panel, r.config.task, r.config.method) for r in study.cells(scale="standard")}
    for name, claim in load_claims(study.root).claims.items():
        if (rule := claim.compare) and rule.measure != "coverage":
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
        f'"{clock}",0.1,{kind},{seed},{0.5 + 0.01 * seed - lag * (kind != "states")}\n'
        for clock, lag in lags.items()
        for kind in ("states", "observations")
        for seed in range(5)
    ]
    table = "".join(["clock,scale,counts,seed,coverage\n", *rows]).encode()
    write_computation(study.root / counts.directory, {}, {"curves.csv": table})
    found = {v.name: v.finding.outcome for v in judge(Results(study.root, plan))}
    assert found["observations-too-coarse"] == "supported"
    assert found["observations-too-coarse-on-7"] == "contradicted"
