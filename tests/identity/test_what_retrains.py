"""Real edits of the package and of params.yaml. A run trains exactly when its hash is new."""

import importlib
import os

import jax
import pytest
from toolz import groupby

from rrm.identity import answers, examine

ALL, DEEP = "ppo rnd-tru sac q", "ppo rnd-tru sac"


def retrained(before, after):
    return " ".join(method for method, found in after.items() if found not in before.values())


def test_harmless_edits_retrain_nothing_and_recompute_nothing(code):
    code.set("scales/tiny/groups", ["mine", "exploration", "memories"])
    code.set("scales/tiny/only_methods", ["rnd-tru"])
    code.set("scales/tiny/only_envs", ["clock"])
    code.set("scales/tiny/computations/bonus-map", {"envs": ["clock"]})
    before = code.plan()
    code.with_own_source()
    for file, old, new in [
        # Type hints, in learning code and in the host's.
        ("core/types.py", "def add_time_axis(tree: Tree) -> Tree", "def add_time_axis(tree: Any)"),
        ("core/types.py", "    reward: Array ", "    reward: jax.Array "),
        ("training/trainer.py", "CURVE_POINTS = ", "CURVE_POINTS: int = "),
        # Messages, comments and docstrings.
        ("agents/ppo.py", "must divide num_envs", "should go into num_envs"),
        ("bonuses/factory.py", "needs a memory", "wants a memory"),
        ("agents/ppo.py", "class PPO(Agent):", 'class PPO(Agent):  # a note\n    """New."""\n'),
        # Unused imports and helpers.
        ("training/tally.py", "import jax\n", "import fractions\nimport jax\n"),
        ("training/sums.py", "def means(", "def unused():\n    return 1\n\n\ndef means("),
        ("core/returns.py", "def gae(", "def unused(x):\n    return 2 * x\n\n\ndef gae("),
        # New options that no run uses, one of them traced.
        ("envs/clock.py", "    slip: Fr", "    chime: bool = False\n    slip: Fr"),
        ("agents/ppo.py", "    epochs: Count", "    decay: Rate = 0.5\n    epochs: Count"),
        # A value that nothing reads, and a renamed function.
        (
            "agents/sac.py",
            "        replay = state.r",
            "        _ = jnp.sin(progress)\n        replay = state.r",
        ),
        ("agents/q_learning.py", "def learn(", "def study("),
        ("agents/q_learning.py", "scan(learn,", "scan(study,"),
        # A moved file.
        ("config/registry.py", "rrm.memories.tru", "rrm.memories.tangent"),
        ("memories/__init__.py", "rrm.memories.tru", "rrm.memories.tangent"),
        ("computations/memories.py", "rrm.memories.tru", "rrm.memories.tangent"),
    ]:
        code.replace(old, new, f"rrm/{file}")
    (code.root / "rrm/memories/tru.py").rename(code.root / "rrm/memories/tangent.py")
    for path in code.root.rglob("*.py"):
        os.utime(path, (0, 0))
    text = (code.root / "params.yaml").read_text()
    text = text.replace("rnd-tru", "renamed").replace("tmaze: {}", "corridor: {env: tmaze}")
    (code.root / "params.yaml").write_text(text.replace("envs: tmaze", "envs: corridor"))

    after = code.plan()
    assert {"renamed", "corridor"} < {
        x for r in after.runs for x in (r.config.method, r.config.task)
    }
    assert [run.hash for run in after.runs] == [run.hash for run in before.runs]
    pairs = list(zip(before.computations, after.computations, strict=True))
    assert {"memories", "bonus-map", "stack-contents"} < {old.name for old, _ in pairs}
    # Pictures of tasks depend on every task's options, and need no run.
    assert {old.name for old, new in pairs if old.hash != new.hash} <= {"task"}


@pytest.mark.parametrize(
    ("file", "old", "new", "reached"),
    [
        # Learning code.
        ("agents/ppo.py", "+ 1e-8", "+ 1e-7", "ppo rnd-tru"),
        ("agents/sac.py", "(-9.0, 7.0)", "(-9.0, 6.0)", "sac"),
        ("memories/tru.py", "h + z - h *", "h + z + h *", "rnd-tru"),
        ("envs/clock.py", "position + 1) %", "position + 2) %", DEEP),
        ("core/optimiser.py", "eps=1e-5", "eps=1e-6", DEEP),
        ("bonuses/base.py", "scores - masked", "scores + masked", "rnd-tru"),
        ("envs/rocksample.py", "PRIZE = 10.0", "PRIZE = 11.0", ""),
        # Only `init`, or only the evaluation.
        ("agents/ppo.py", "HEAD_VARIANCE = 4.0", "HEAD_VARIANCE = 4.5", "ppo rnd-tru"),
        ("training/program.py", "greedy=True", "greedy=False", "q"),
        # What never reaches StableHLO.
        ("training/compiler.py", 'width": 512', 'width": 256', ALL),
        ("agents/sac.py", '"temperature"', '"warmth"', "sac"),
        ("agents/q_learning.py", "owners", "holders", "q"),
        # The host's code.
        ("training/trainer.py", "CURVE_POINTS = 100", "CURVE_POINTS = 101", ALL),
        ("training/progress.py", "points) / 10", "points) / 9", ALL),
        ("training/trainer.py", "2**22", "2**23", ALL),
        ("training/trainer.py", "diverged = True", "diverged = bool(progress.points)", ALL),
        ("training/trainer.py", "values, weights, seed)", "values, weights, seed + 1)", "q"),
        ("training/sums.py", '"decisions" if kind', '"transitions" if kind', "q"),
        ("training/sums.py", 'else float("nan")', "else 0.0", ALL),
        ("records/run.py", ".7g", ".6g", ALL),
    ],
)
def test_a_changed_constant_or_formula_retrains_the_runs_that_it_reaches(
    code, file, old, new, reached
):
    # Of the runs that it reaches, and of those that it doesn't, this tries the quickest to trace.
    by_reach = groupby(reached.split().__contains__, ["q", "ppo", "rnd-tru", "sac"])
    tried = ",".join(methods[0] for methods in by_reach.values())
    before, path = code.hashes(methods=tried), code.with_own_source().root / "rrm" / file
    original = path.read_text()
    assert old in original
    path.write_text(original.replace(old, new))
    assert retrained(before, code.hashes(methods=tried)).split() == by_reach.get(True, [])[:1]


@pytest.mark.parametrize(
    ("setting", "value", "reached"),
    [
        ("envs/clock/env/slip", 0.2, DEEP),
        ("scales/tiny/set/bonus/scale", 0.2, "rnd-tru"),
        ("scales/tiny/set/ppo/agent/entropy", 0.2, "ppo rnd-tru"),
        ("scales/tiny/set/sac/agent/entropy_share", 0.2, "sac"),
        ("scales/tiny/set/sac/agent/entropy_per_dimension", 0.2, ""),  # for continuous actions
        ("scales/tiny/set/sac/optimise", "light", "sac"),
        ("scales/tiny/set/q/steps", 2000, "q"),
        ("methods/q/evaluate/steps", 9, "q"),
        ("seeds_per_job", 3, ""),
    ],
)
def test_a_setting_retrains_the_runs_that_use_it(code, setting, value, reached):
    before = code.hashes()
    code.set(setting, value)
    assert retrained(before, code.hashes()) == reached


def test_another_seed_or_row_trains_only_what_is_new(code):
    before = {run.directory for run in code.plan().runs}
    code.set("methods/twin", {"agent": "ppo"})
    code.set("scales/tiny/panels/mine/deep/methods", ["ppo", "twin"])
    new = [run.config for run in code.plan(seeds=2).distinct_runs if run.directory not in before]
    assert [(config.method, config.seed) for config in new] == [("ppo", 1), ("q", 1)]


@pytest.mark.parametrize(
    ("flag", "matters"),
    [("--xla_cpu_enable_fast_math=true", True), ("--xla_cpu_multi_thread_eigen=false", False)],
)
def test_xlas_flags_count_unless_they_only_say_where_it_runs(code, monkeypatch, flag, matters):
    before = code.hash_of("q", "tmaze")
    monkeypatch.setenv("XLA_FLAGS", f"{os.environ['XLA_FLAGS']} {flag}")
    assert (code.with_own_source().hash_of("q", "tmaze") != before) == matters


@pytest.mark.parametrize(
    ("name", "value"),
    [("disable_most_optimizations", True), ("default_matmul_precision", "highest")],
)
def test_jaxs_variables_count(code, monkeypatch, name, value):
    before, usual = code.hash_of("ppo"), jax.config.values[f"jax_{name}"]
    monkeypatch.setenv(f"JAX_{name.upper()}", str(value))
    jax.config.update(f"jax_{name}", value)  # as JAX does when it is imported
    try:
        assert code.with_own_source().hash_of("ppo") != before
    finally:
        jax.config.update(f"jax_{name}", usual)


def test_a_new_jax_retrains_everything(code, monkeypatch):
    before = code.hashes()
    monkeypatch.setattr(examine, "package_versions", lambda: {"jax": "99"})
    assert retrained(before, code.hashes()) == ALL


def test_the_branch_for_gpus_counts(code):
    large = {"env": "my-way-home", "env__width": 36, "env__height": 36}
    before = code.hash_of("ppo", **large), code.hash_of("ppo")
    other = "lambda *x, **y: 2 * __import__('jax').lax.conv_general_dilated(*x, **y)"
    code.with_own_source()
    code.replace("on_cpu() else None", f"on_cpu() else {other}", "rrm/networks/layers.py")
    assert code.hash_of("ppo", **large) != before[0]
    assert code.hash_of("ppo") == before[1]


def test_only_an_edit_to_what_programs_import_needs_a_trace(code):
    def code_digest():
        with code.as_edited():
            return importlib.import_module("rrm.identity.libraries").code_digest()

    before = code_digest()
    code.with_own_source()
    for file in ("report/page.py", "planning/grid.py"):
        code.append("\nNEW = 1\n", f"rrm/{file}")
    code.append("\n# A note.\n", "rrm/agents/ppo.py")
    assert code_digest() == before is not None
    code.append("\nNEW = 1\n", "rrm/core/returns.py")
    assert code_digest() != before


def test_a_job_refuses_new_behaviour_and_goes_on_after_a_harmless_edit(code):
    path = code.with_own_source().plan_file(methods="q")
    job = ("python", "-m", "rrm.pipeline.jobs", "train", path, code.hashes(methods="q")["q"], 0)
    code.replace("CURVE_POINTS = ", "CURVE_POINTS = 2 * ", "rrm/training/trainer.py")
    assert "changed after this job was planned" in code.run(*job, status=2)
    assert code.runs() == []
    code.replace("CURVE_POINTS = 2 * ", "CURVE_POINTS: int = ", "rrm/training/trainer.py")
    code.run(*job)
    assert len(code.runs()) == 1


def test_a_wrong_answer_in_the_cache_trains_nothing_and_is_traced_again(
    code, tmp_path, monkeypatch
):
    monkeypatch.setenv("RRM_CACHE", str(tmp_path / "cache"))
    (right,) = code.plan(methods="q").runs
    key = right.identity.cache_keys[0]
    answers.remember(key, answers.recall(key) | {"digest": "wrong"})
    path, (wrong,) = code.plan_file(methods="q"), code.plan(methods="q").runs
    assert "Nothing was written" in code.job("train", path, wrong.hash, 0, status=2)
    assert (code.runs(), code.plan(methods="q").runs) == ([], [right])
