import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import rrm
from rrm.analysis.published import Published
from rrm.computations import bonus_map, counts, memories, stack_cost, stack_theory, task
from rrm.computations.counts import CountingOptions
from rrm.computations.flops import matrix_flops
from rrm.computations.memories import MemoryDynamicsOptions
from rrm.config import registry
from rrm.envs.batch import EnvBatch
from rrm.envs.clock import ClockOptions
from tests.studies_on_disk import CHECKOUT


@pytest.mark.parametrize(
    ("kind", "distinct"),
    [("observations", 5), ("states", 2 + 4 + 8), ("trajectories", 4 + 16 + 64)],
)
def test_counts_are_exact(kind, distinct):
    options = CountingOptions(episodes=2000, epsilon=1.0, points=1)
    learner = counts.Learner(ClockOptions(horizon=3, modulus=16, slip=0.5), options, kind)
    assert jax.jit(learner.train)(0.0, 0)[2][0] == distinct


def test_the_tabular_learner_reaches_the_exact_optimum():
    options = CountingOptions(episodes=4000, epsilon=0.02, points=2)
    learner = counts.Learner(ClockOptions(horizon=1, modulus=2), options, "states")
    assert jax.jit(learner.train)(0.01, 0)[0][-1] == pytest.approx(0.9, abs=0.04)


def test_theorem_one_and_the_step_bound_hold_where_theory_says():
    pulls = memories.pull_table(MemoryDynamicsOptions(draws=8)).set_index("pull")
    assert pulls.loc[:1.9, "distance"].max() < 1e-3
    assert pulls.loc[2.1:, "distance"].min() > 0.1
    assert pulls.loc[3.0, "distance"] == pytest.approx(0.46, abs=0.005)
    np.testing.assert_allclose(pulls["step"], 2 * np.sin(np.arctan(pulls.index) / 2), atol=1e-5)


def test_the_worst_unit_input_pulls_as_hard_as_a_random_matrix_allows():
    pulls = memories.input_table(MemoryDynamicsOptions(draws=8)).groupby("input")["pull"].mean()
    # Marchenko and Pastur: the largest singular value tends to 1 + √(k / d).
    assert pulls.tolist() == pytest.approx([1, 1 + (300 / 64) ** 0.5], rel=0.07)


def test_exponents_come_from_the_two_largest_sizes():
    cost = {"size": [8, 1, 4], "flops": [64, 7, 16], "bytes": [6, 1, 3]}
    table = stack_cost.exponents(pd.DataFrame(cost).assign(reader="transformer", phase="acting"))
    assert table["excess"].tolist() == pytest.approx([0, -1])


def test_a_bonus_map_averages_by_place_and_by_step_of_the_episode():
    starts, hidden = np.array([1, 0, 0, 1, 0], bool), np.array([0, 0, 1, 0, 0])
    columns = (x[:, None] for x in (np.array([9.0, 1, 5, 9, 3]), hidden, starts, hidden == 1))
    tables = bonus_map.tabulate(*columns, np.array([[-1, 1], [0, 2]]))
    assert tables["steps"].to_numpy().tolist() == [[1, 2, 2], [2, 5, 1]]
    assert tables["places"].dropna().to_numpy().tolist() == [[5, 1, 1, 0, 0, 1], [2, 2, 0, 1, 1, 0]]
    assert tables["summary"]["rank_correlation"][0] == pytest.approx(-1)


def test_a_trace_fades_at_its_decay():
    options = MemoryDynamicsOptions(draws=4, steps=60, size=8, input_size=4)
    summary = memories.dynamics(memories._memories(8)["Trace"], options)[1]
    assert summary["memory_length"] == np.ceil(np.log(0.01) / np.log(0.9))


def test_flops_count_every_step_of_a_scan():
    def repeated(x):
        return jax.lax.scan(lambda h, _: (h @ jnp.ones((4, 4)), None), x, length=5)[0]

    assert matrix_flops(repeated, jnp.ones((3, 4))) == 5 * 2 * 3 * 4 * 4
    assert stack_cost.measure("mlp", 10, 8)[0]["flops"] == 2 * (40 * 8 + 2 * 8 * 8)
    assert stack_cost.measure("lstm", 10, 8)[0]["flops"] == 10 * 2 * (4 * 8 + 2 * 4 * 8 * 8)


@pytest.mark.parametrize("active", [False, True])
def test_kappa_is_two_where_a_frame_stack_needs_the_whole_length(active):
    maze = stack_theory.Maze(5, active)
    assert (stack_theory.smallest_stack(maze, True), stack_theory.smallest_stack(maze, False)) == (
        2,
        5,
    )


def test_the_posters_example_of_a_blurred_value():
    values = stack_theory.aliased_values(stack_theory.Maze(5, False), 0.9).set_index("stack")
    assert values.loc["cue up, corridor", "stack_value"].tolist() == pytest.approx([0.813] * 3)


def test_exact_evaluation_of_a_random_policy_is_zero_and_learning_reaches_the_optimum():
    learner = stack_theory.ExactLearner(stack_theory.Maze(4, False), 2, 0.9)
    assert learner.evaluate(np.full(learner.shape, 1 / 8))[0] == pytest.approx(0)
    assert learner.learn(0) == pytest.approx(0.9**3)


def test_the_random_baseline_matches_the_solver():
    envs = EnvBatch(rrm.envs.make("clock", horizon=20, modulus=7)[0], 512)
    assert task.random_scores(envs)["return"] == pytest.approx(0.143, abs=0.015)


@pytest.fixture(scope="module")
def published():
    return Published(CHECKOUT)


@pytest.mark.parametrize("name", ["counts", "memories", "stack-cost", "stack-theory"])
def test_declared_tables_are_those_that_were_published(published, name):
    computation, options = registry.load_section("computation", {"name": name})
    folder = published.computed(name)
    found = {
        path.stem: {k: set(x) if x.dtype == "str" else None for k, x in pd.read_csv(path).items()}
        for path in folder.glob("*.csv")
    }
    declared = computation(options).tables()
    assert found == {x: {k: v and set(v) for k, v in y.items()} for x, y in declared.items()}
