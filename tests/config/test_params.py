"""params.yaml as people save it, and as they get it wrong."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rrm.config import params, yaml_file
from rrm.config.errors import UserError
from rrm.planning.grid import Planner
from rrm.planning.lint import lint
from rrm.planning.scale import make_plan
from tests.studies_on_disk import CHECKOUT, untraced

CLEAN = """\
scale: small
methods:
  ppo: {agent: ppo}
  rnd-tru:
    agent: ppo
    bonus: rnd
    memory: tru
envs:
  clock:
    env:
      horizon: 20
scales:
  small:
    groups: [exploration]
    only_methods: [rnd-tru]
    seeds: 2
    set:
      steps: 2000000
      agent:
        learning_rate: 0.001
"""
SWEEP = "[ablations]\n    ablations: {p: {envs: clock, methods: rnd-tru, %s}}"


@pytest.fixture
def plan(tmp_path):
    def load(content, **selection):
        path = tmp_path / "params.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        loaded = params.load(path)
        lint(loaded)
        return make_plan(loaded, selection)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "'1E-3'"),
        CLEAN.replace("2000000", "2e6"),
        CLEAN.replace("2000000", "'2e6'"),
        CLEAN.replace("2000000", "2_000_000"),
        CLEAN.replace("horizon: 20", "horizon: 2e1 \t# moves"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"# réglages\n{CLEAN}".encode("cp1252"),
        CLEAN.replace("rnd-tru", "RND-TRU").replace("tru\n", "TRU\n").replace("clock", "Clock"),
        CLEAN.replace("[rnd-tru]", "rnd-tru").replace("[exploration]", "exploration"),
        CLEAN.replace("memory: tru", "memory: {name: tru, gain: 1}"),
        f"# 設定、試験\n{CLEAN}".encode("shift_jis"),
        CLEAN.replace("memory: tru", "memory: {name: tru, gain: 1.000}"),
        CLEAN.replace("seeds: 2", "seeds: [2]"),
        CLEAN.replace("seeds: 2", "seeds: 2, 4"),
        CLEAN.replace("groups:", "studies:").replace(
            "{agent: ppo}", "{agent: ppo, study: ablations}"
        ),
    ],
    ids=range(18),
)
def test_other_spellings_give_the_same_runs(plan, content):
    assert [run.directory for run in plan(content).runs] == [r.directory for r in plan(CLEAN).runs]
    assert len(plan(content).runs) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "horizon: 20",
            "horizn: 20",
            "11: envs.clock.env.horizn: unknown key. Did you mean 'horizon'",
        ),
        (
            "horizon: 20",
            "horizon: -1",
            "11: envs.clock.env.horizon: should be greater than or equal to 1",
        ),
        ("horizon: 20", "horizon: long", "11: envs.clock.env.horizon: should be a valid integer"),
        ("horizon: 20", "horizon: true", "11: envs.clock.env.horizon: should be a number"),
        ("horizon: 20", "horizon: 2", "no sum can reach modulus 61; use at most 11"),
        (
            "    seeds: 2",
            "    seeds: 2\n    seeds: 3",
            "17: scales.small.seeds: is already set on line 16",
        ),
        ("    seeds: 2", "\tseeds: 2", "16: seeds: is indented with a tab. Use spaces"),
        ("seeds: 2", "seed: 2", "16: scales.small.seed: unknown key. Did you mean 'seeds'"),
        ("2000000", "20.000", "18: scales.small.set.steps: is ambiguous. Write 20 or 20000"),
        (
            "2000000\n      agent:",
            "1e12\n      agent:\n        rollout: 4",
            "18: scales.small.set.steps: is past the limit of 274,877,906,816",
        ),
        ("horizon: 20", "horizon: 20.000", "11: envs.clock.env.horizon: is ambiguous"),
        ("seeds: 2", "seeds: 1.000", "16: scales.small.seeds: is ambiguous"),
        ("[exploration]", SWEEP % "vary: {agent.entropy: [0.01, 1e-2]}", "would then count twice"),
        ("[exploration]", SWEEP % "vary: {memory: [tru, TRU]}", "vary.memory: memory.name tru and"),
        ("[exploration]", SWEEP % "vary: {steps: [2000, 2e3]}", "would then count twice"),
        ("scales:\n  small:", "    ladder: [{}]\nscales:\n  small:\n    rungs: 0, 1", "rung 0 and"),
        ("seeds: 2", "seeds: 2.5", "16: scales.small.seeds: should be a valid integer"),
        ("seeds: 2", "seeds: [10, 5]", "16: scales.small.seeds: each number should be larger"),
        ("seeds: 2", "seeds: true", "16: scales.small.seeds: should be a number"),
        ("seeds: 2", "rungs: [0, 3]", "16: scales.small.rungs: no task has a rung 3"),
        (
            "    set:",
            "    rungs: 0\n    set:\n      rung: 0",
            "19: scales.small.set.rung: the rungs are",
        ),
        ("seeds: 2", "tuning: {trails: 9}", "unknown key. Did you mean 'trials'"),
        ("seeds: 2", "tuning: {rungs: {clok: 1}}", "unknown env 'clok'. Did you mean 'clock'"),
        ("seeds: 2", "seeds: {explore: 2}", "seeds.explore: unknown group"),
        ("seeds: 2", "tuning: {trials: many}", "tuning.trials: "),
        ("seeds: 2", "seeds: [2", "is not valid YAML"),
        ("scale: small", "```yaml\nscale: small", "1: is a Markdown fence"),
        (
            "scales:",
            "tuning: {rnb: {}}\nscales:",
            "unknown agent or bonus 'rnb'. Did you mean 'rnd'",
        ),
        ("seeds: 2", "extends: small", "scales extend each other in a circle"),
        ("0.001", ".nan", "20: scales.small.set.agent.learning_rate: should be a finite number"),
        (
            "learning_rate: 0.001",
            "minibatches: 5",
            "20: scales.small.set.agent.minibatches: minibatches (5) must divide",
        ),
        (
            "agent:\n        learning_rate",
            "bonus:\n        scael",
            "20: scales.small.set.bonus.scael: unknown key. Did you mean 'scale'",
        ),
        (
            "memory: tru",
            "memory: trou",
            "7: methods.rnd-tru.memory.name: unknown memory 'trou'. Did you mean 'tru'",
        ),
        ("    memory: tru\n", "", "4: methods.rnd-tru: on clock, bonus 'rnd' needs a memory"),
        (
            "bonus: rnd",
            "bonus: nowhere:Bonus",
            "6: methods.rnd-tru.bonus.name: there is no nowhere.py",
        ),
        (
            "[rnd-tru]",
            "[rnd-tur]",
            "15: scales.small.only_methods: unknown method 'rnd-tur'. Did you mean",
        ),
        (
            "{agent: ppo}",
            "{agent: ppo, bonus: rdn}",
            "3: methods.ppo.bonus.name: unknown bonus 'rdn'",
        ),
        ("{agent: ppo}", "{agent: ppo, group: ablation}", "3: methods.ppo.group: unknown group"),
        ("  ppo: {", "  RND-TRU: {", "'rnd-tru' and 'RND-TRU' are one name"),
        ("  ppo: {", "  ../<b>: {", "should be a name of letters"),
        ("scale: small", "scale: smal", "1: scale: unknown scale 'smal'. Did you mean 'small'"),
        ("scale: small", "format: 3", "1: format: this rrm reads formats up to 2"),
    ],
)
def test_a_mistake_names_its_file_line_key_and_cure(plan, old, new, message):
    with pytest.raises(UserError, match=r"^params\.yaml:\d+: ") as caught:
        plan(CLEAN.replace(old, new))
    assert message in str(caught.value)


@given(
    st.text("λ≥→×éκ“”‖–²ßÅ€µ探索 ax", min_size=1).map(str.strip),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "\n", "# A note.\n", "---\n"]),
)
@settings(max_examples=300)
def test_a_files_words_come_back_as_they_were_saved(tmp_path_factory, words, encoding, top):
    words = words.encode(encoding, "ignore").decode(encoding)
    path = tmp_path_factory.getbasetemp() / "words.yaml"
    path.write_bytes(f"{top}wording: '{words}'\n".encode(encoding))
    raw = path.read_bytes()
    assume(encoding != "cp1252" or raw.isascii() or "\ufffd" in raw.decode(errors="replace"))
    assert yaml_file.load(path).data == {"wording": words}


def test_limits_are_stated_and_enforced(plan):
    bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
    bomb += "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
    for content, message in [
        (CLEAN + "#" * 300_000, "limit of 256 KiB"),
        (bomb, "limit of 50,000 values"),
        ("a: &a [*a]", "20 levels"),
        ("", "is empty"),
    ]:
        with pytest.raises(UserError, match=message):
            plan(content)
    with pytest.raises(UserError, match="40,000 runs, past the limit of 20,000"):
        plan(CLEAN, methods="ppo,rnd-tru", seeds=20_000)


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"env": "clock"}, "--config env: unknown key. Did you mean 'envs'"),
        ({"envs": "clok"}, "--config envs: unknown env 'clok'. Did you mean 'clock'"),
        ({"groups": "count"}, "--config groups: unknown group 'count'. Did you mean 'counts'"),
        ({"seeds": 0}, "--config seeds: should be greater than or equal to 1"),
        ({"envs": "pocket-cube", "methods": "ppo-oracle"}, "there is no hidden state to count"),
        ({"envs": "pointmaze", "methods": "q-frame"}, "agent q needs a stack, discrete actions"),
    ],
)
def test_a_bad_selection_is_refused(selection, message):
    with pytest.raises(UserError, match=re.escape(message)):
        make_plan(params.load(CHECKOUT / "params.yaml"), selection)


@pytest.mark.parametrize(
    ("scale", "seeds", "count"),
    [("quick", 1, 4 * 12), ("standard", 20, 10 * 10 + 8 * 8), ("paper", 20, 10 * 18)],
)
def test_each_scale_has_all_of_figure_4(scale, seeds, count):
    conditions = Planner(params.load(CHECKOUT / "params.yaml"), {"scale": scale}).conditions()
    assert [condition.seeds for condition in conditions if condition.group == "exploration"] == [
        seeds
    ] * count
    full = [
        condition.config for condition in conditions if condition.config.method.endswith("-full")
    ]
    assert {config.stack["size"] - config.env["length"] for config in full} == {0}


def test_selections_narrow_every_study():
    loaded = params.load(CHECKOUT / "params.yaml")

    def conditions(**selection):
        return {
            (r.group, r.config.task, r.config.method)
            for r in Planner(loaded, selection).conditions()
        }

    assert conditions(envs="Clock", methods="PPO, sac") == {
        ("exploration", "clock", m) for m in ("ppo", "sac")
    }
    assert conditions(methods="q-adaptive") == {("stacking", "tmaze", "q-adaptive")}
    assert conditions(envs="tmaze", methods="ppo") == {("exploration", "tmaze", "ppo")}
    assert conditions(groups="memories") == set()


def test_format_1_lets_a_scale_borrow_a_panel(plan):
    lender = CLEAN.replace("[exploration]", SWEEP % "vary: {env.modulus: [3, 5]}")
    borrower = "  large: {extends: small, panels: {ablations: {P: %s}}}\n"
    with untraced():
        runs = plan(lender + borrower % "Small", scale="large").runs
        assert sorted(run.config.env["modulus"] for run in runs) == [3, 3, 5, 5]
        with pytest.raises(UserError, match=r"params.yaml:22: "):
            plan(lender + borrower % "smal", scale="large")
        assert len(plan(lender + borrower % "smal").runs) == 4
