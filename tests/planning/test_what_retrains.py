"""Real edits of the package and of params.yaml. A run trains exactly when its hash is new."""

import os
import subprocess
from unittest import mock

import pytest

from rrm.planning import hashing, probe

ALL, DEEP = "ppo rnd-tru sac q", "ppo rnd-tru sac"


def retrained(before, after):
    return " ".join(method for method, found in after.items() if found not in before.values())


def test_harmless_edits_retrain_nothing_and_recompute_nothing(code):
    code.set("scales/tiny/groups", ["mine", "exploration", "memories"])
    code.set("scales/tiny/only_methods", ["rnd-tru"])
    code.set("scales/tiny/only_envs", ["clock"])
    code.set("scales/tiny/computations/bonus-map", {"envs": ["clock"]})
    before = code.plan()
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
        ("training/trainer.py", "knobs, weights, seed)", "knobs, weights, seed + 1)", "q"),
        ("training/sums.py", '"decisions" if kind', '"transitions" if kind', "q"),
        ("training/sums.py", 'else float("nan")', "else 0.0", ALL),
        ("records/run.py", ".7g", ".6g", ALL),
    ],
)
@pytest.mark.one_in(6)
def test_a_changed_constant_or_formula_retrains_the_runs_that_it_reaches(
    code, file, old, new, reached
):
    before, path = code.hashes(), code.root / "rrm" / file
    original = path.read_text()
    assert old in original
    path.write_text(original.replace(old, new))
    assert retrained(before, code.hashes()) == reached
    path.write_text(original)
    assert code.hashes() == before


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
    ("name", "value", "matters"),
    [
        ("XLA_FLAGS", "--xla_cpu_enable_fast_math=true", True),
        ("JAX_DISABLE_MOST_OPTIMIZATIONS", "1", True),
        ("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false", False),
        ("JAX_DEFAULT_MATMUL_PRECISION", "highest", True),
    ],
)
@pytest.mark.one_in(2)
def test_flags_count_unless_they_only_say_where_it_runs(code, monkeypatch, name, value, matters):
    before = code.hash_of("ppo")
    monkeypatch.setenv(name, f"{os.environ.get(name, '')} {value}".strip())
    assert (code.hash_of("ppo") != before) == matters
    probe.dismiss_workers()


def test_a_new_jax_retrains_everything(code, monkeypatch):
    before = code.hashes()
    monkeypatch.setattr(hashing, "package_versions", lambda: {"jax": "99"})
    assert retrained(before, code.hashes()) == ALL


@pytest.mark.thorough
def test_the_branch_for_gpus_counts(code):
    large = {"env": "my-way-home", "env__width": 36, "env__height": 36}
    before = code.hash_of("ppo", **large), code.hash_of("ppo")
    other = "lambda *x, **y: 2 * __import__('jax').lax.conv_general_dilated(*x, **y)"
    code.replace("on_cpu() else None", f"on_cpu() else {other}", "rrm/networks/layers.py")
    assert code.hash_of("ppo", **large) != before[0]
    assert code.hash_of("ppo") == before[1]


def test_only_what_an_edit_can_reach_is_traced_again(code, monkeypatch, capsys):
    code.hashes()
    code.append("\n# A note.\n", "rrm/report/page.py")
    probe.dismiss_workers()
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "Popen")
        code.hashes()
    code.append(f"\n# {code.root} {os.times()}\n", "rrm/agents/ppo.py")
    capsys.readouterr()
    code.hashes()
    assert "Tracing 2 programs" in capsys.readouterr().err


def test_one_process_traces_one_program_after_another(code):
    code.append(f"\n# {code.root} {os.times()}\n", "rrm/training/program.py")
    probe.dismiss_workers()
    with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as started:
        assert code.hash_of("rnd-tru") != code.hash_of("sac")
    assert sum("worker.py" in str(call) for call in started.call_args_list) == 1
