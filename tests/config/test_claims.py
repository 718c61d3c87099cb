"""claims.yaml as people get it wrong."""

import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.analysis.unjudgeable import unjudgeable
from rrm.analysis.verdicts import check_fact, judge
from rrm.config.claims import Fact, load_claims
from rrm.config.errors import UserError
from rrm.planning.claim_names import check_claims
from rrm.report import verdicts
from rrm.report.document import Chapter
from tests.baselines_on_disk import write_scores

MINE = """\
bounds:
  rocksample: {low: 0, high: 16}
claims:
  mine:
    source: me
    section: One
    wording: Mine
    compare: {other: rnd-fc, methods: rnd-tru, relation: beats,
              panels: figure-4, measure: area, envs: clock}
  stacks:
    source: you
    section: Two
    wording: Stacks
    compare:
      {panels: ppo-passive, measure: greedy, envs: tmaze, methods: ppo-adaptive, relation: beats,
       other: 0.5, where: {stack.reader: lstm}}
  coarse:
    source: you
    section: Three
    wording: Coarse
    compare:
      {panels: counts, measure: coverage, envs: clock, methods: observations, relation: trails,
       other: states, where: {clock: "horizon 20, modulus 7", scale: 0.1}}
  settles:
    source: you
    section: Four
    wording: Settles
    fact: {table: memories/summary, column: settled, at_least: 0, where: {memory: GRU}}
"""


def checked(study, old="", new="", text=MINE):
    assert old in text
    (study.root / "claims.yaml").write_text(text.replace(old, new, 1), encoding="utf-8")
    check_claims(study.params())
    return load_claims(study.root)


MISTAKES = [
    (
        "other: rnd-fc",
        "other: rnd-fcc",
        "8: claims.mine.compare.other: 'rnd-fcc' is no method. Did",
    ),
    ("methods: rnd-tru", "methods: rnd-tur", "Did you mean 'rnd-tru'"),
    ("methods: rnd-tru", "methods: [rnd-tru, RND-FC]", "sets 'rnd-fc' against itself"),
    ("rocksample:", "rock-sample:", "2: bounds.rock-sample: 'rock-sample' is no task. Did you"),
    ("claims:", "  RockSample: {low: 0, high: 1}\nclaims:", "are one name"),
    ("  stacks:", "  Mine:", "are one name"),
    ("envs: clock", "envs: clok", "Did you mean 'clock'"),
    ("figure-4", "figure4", "Did you mean 'figure-4'"),
    ("methods: ppo-adaptive", "methods: q-adaptive", "'q-adaptive' is no part of ppo-passive"),
    ("envs: tmaze", "envs: clock", "'clock' is no part of ppo-passive"),
    ("stack.reader: lstm", "reader: lstm", "Did you mean 'stack.reader'"),
    ("stack.reader: lstm", "stack.reader: LSTM", "Did you mean 'lstm'"),
    ("stack.reader: lstm", "env.length: 5", "5 is no value of env.length in ppo-passive"),
    ("other: states", "other: state", "Did you mean 'states'"),
    ("modulus 7", "modulus 9", "Did you mean 'horizon 20, modulus 7'"),
    ("scale: 0.1", "scale: 0.2", "0.2 is no scale there"),
    ("memories/", "memory/", "Did you mean 'memories'"),
    ("/summary", "/sumary", "Did you mean 'summary'"),
    ("column: settled", "column: setled", "Did you mean 'settled'"),
    ("column: settled", "column: memory", "'memory' holds text"),
    ("memory: GRU", "settled: GRU", "'settled' holds numbers"),
    ("memory: GRU", "memory: gru", "Did you mean 'GRU'"),
    ("at_least: 0", "at_least: 1, at_most: 0", "must not exceed"),
]


def test_a_mistake_names_its_line_and_its_cure(study):
    assert len(checked(study).claims) == 4
    for old, new, message in MISTAKES:
        with pytest.raises(UserError, match=r"^claims\.yaml:\d+: ") as caught:
            checked(study, old, new)
        assert message in str(caught.value)


def test_a_mistake_stops_the_workflow_before_any_training(study):
    study.replace("other: rnd-fc", "other: rnd-fcc", "claims.yaml")
    assert "Did you mean 'rnd-fc'" in study.snakemake(status=2)
    assert not study.runs()


def test_a_study_may_drop_rows_and_keep_the_shipped_claims(study):
    (study.root / "params.yaml").write_text("{methods: {}, envs: {}, scales: {quick: {}}}")
    check_claims(study.params())
    study.replace("other: sac-icm", "other: sac-imc", "claims.yaml")
    with pytest.raises(UserError, match="'sac-imc' is no method"):
        check_claims(study.params())


@pytest.mark.parametrize("words", ["4", "4.10", "true", "2026-01-02", "010"])
def test_words_that_look_like_other_values_stay_as_written(study, words):
    (study.root / "claims.yaml").write_text(MINE.replace("One", words))
    assert load_claims(study.root).claims["mine"].section == words


def test_a_text_column_of_a_users_table_gets_a_message():
    with pytest.raises(UserError, match="'kind' holds text"):
        check_fact(Fact(table="a/b", column="kind", at_most=1), pd.DataFrame({"kind": ["x"]}))


def test_a_claim_that_no_run_could_decide_is_announced(study):
    plan = study.untraced_plan(scale="standard", groups="exploration", envs="clock,rocksample")
    assert not [*unjudgeable(plan, checked(study, "envs: clock", "envs: rocksample"))]
    unbounded = MINE.replace("rocksample:", "clock:")
    claims = checked(study, "area, envs: clock", "greedy, envs: rocksample", unbounded)
    said = " ".join(unjudgeable(plan, claims))
    assert "needs `evaluate` in rnd-tru's" in said and "Give the task `bounds`" in said


def test_two_names_for_the_same_runs_get_no_verdict(study):
    checked(study)
    plan = study.untraced_plan(scale="standard", groups="exploration", envs="clock", seeds=5)
    write_scores(study, plan, dict.fromkeys(study.params().values.methods, 0.5))
    results = Results(study.root, plan)
    assert judge(results)[0].finding.outcome == "inconclusive"
    conditions = {condition.method: condition for condition in results.conditions}
    conditions["rnd-fc"].runs = conditions["rnd-tru"].runs
    assert judge(results)[0].finding.note == "both sides are the same runs"


def test_each_source_keeps_its_own_words_and_its_own_table(study):
    text = MINE.replace("source: me", "source: a/b").replace("source: you", "source: a b", 1)
    checked(
        study,
        "source: you",
        "source: A-B",
        text.replace("source: you\n    section: F", "source: a-b\n    section: F"),
    )
    chapter = Chapter(study.root / "report", "", "")
    plan = study.untraced_plan(scale="standard", groups="exploration", envs="clock", methods="ppo")
    verdicts.write(chapter, Results(study.root, plan))
    headings = [block["text"] for block in chapter.blocks if block["kind"] == "heading"]
    assert {"a/b", "a b", "A-B", "a-b"} <= set(headings)
    tables = {
        x.name.lower(): pd.read_csv(x) for x in chapter.folder.glob("tables/verdicts-[aA]-*.csv")
    }
    assert sorted(x["name"][0] for x in tables.values()) == ["coarse", "mine", "settles", "stacks"]


@pytest.mark.parametrize("section", ["4", "4.10"])
def test_a_section_may_be_a_bare_number(study, section):
    assert checked(study, "section: One", f"section: {section}").claims["mine"].section == section
