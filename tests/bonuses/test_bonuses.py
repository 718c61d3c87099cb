import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rrm.config import registry
from rrm.core.types import Sequence, at_time
from rrm.testing import check_bonus
from rrm.training.experiment import seed_key
from tests.bonuses.building import build, fitted, histories, observed
from tests.builders import assert_close, same, sequence_of


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rnd", {}),
        ("cfn", {"capacity": 100, "prioritised": True}),
        ("icm", {}),
        ("e3b", {}),
        ("noveld", {}),
        ("trail", {}),
        ("counts", {"over": "trajectories"}),
    ],
)
@pytest.mark.one_in(2)
def test_replayed_parts_earn_what_they_earned_in_the_whole(name, options):
    check_bonus(*registry.load_section("bonus", {"name": name} | options))


def test_inputs_have_unit_norm_shared_by_observation_and_action():
    bonus = build("rnd", "tru")
    images = np.random.RandomState(0).randint(200, 256, (4, 6, 5, 5, 3), np.uint8)
    sequence = sequence_of(images)
    x = bonus.inputs(bonus.freeze(seed_key(0), sequence), sequence.steps)
    assert_close(jnp.linalg.norm(x, axis=-1), np.ones((4, 6)))
    assert_close(jnp.sum(x[..., -2:] ** 2, -1), np.where(sequence.steps.start, 0, 0.5))
    assert abs(x[0, 0] @ x[0, 1]) < 0.5  # without centring, bright images would all align


@pytest.mark.parametrize("keep_size", [False, True])
def test_only_a_constant_entry_tells_two_points_on_one_ray_apart(keep_size):
    bonus = build("rnd", "tru", keep_size=keep_size)
    sequence = sequence_of(np.array([[[1.0, 2], [2, 4], [-1, -2], [-2, -4]]], np.float32))
    x = bonus.inputs(bonus.freeze(seed_key(0), sequence), sequence.steps)[0]
    assert_close(jnp.linalg.norm(x, axis=-1), np.ones(4))
    assert (x[0] @ x[1] < 0.99) == keep_size


@pytest.mark.parametrize("name", ["rnd", "cfn"])
def test_each_pass_takes_its_own_gradient_steps(name):
    bonus = build(name, "fc", replayed=True, passes=3, minibatches=2)
    state = fitted(bonus, histories([0, 1, 2, 3], [3, 2, 1, 0]), 5)[1]
    assert state.predictor.adam.count == 5 * 3 * 2


@pytest.mark.parametrize(("memory", "recurrent"), [("tru", True), ("gru", True), ("fc", False)])
def test_only_a_recurrent_bonus_notices_a_new_history_with_a_familiar_end(memory, recurrent):
    bonus = build("rnd", memory, width=32, learning_rate=3e-3, minibatches=1)
    familiar = histories([0, 1, 2, 3], [3, 2, 1, 0])
    first, state, _ = fitted(bonus, familiar, 600)
    tried = observed(bonus, state, histories([0, 1, 2, 3], [3, 2, 1, 3]), seed_key(0))[1]
    (old, new), untrained = bonus.rewards(state, tried)[0][-1], bonus.rewards(first, tried)[0][-1]
    assert old < 0.01 * untrained[0]
    assert new > 0.1 * untrained[1] if recurrent else np.isclose(new, old, atol=1e-6)
    assert same(first.frozen, state.frozen)


def test_the_predictor_does_not_start_as_the_frozen_gru():
    state = jax.jit(build("rnd", "gru", width=16).init)(seed_key(0), histories([0, 1, 2, 3]))
    learned = state.predictor.params["params"]["GRU_0"]["recurrent"]
    assert np.abs(learned - state.frozen.memory["recurrent"]).mean() > 0.1


@pytest.mark.parametrize(
    ("memory", "options"),
    [
        ("fc", {"replayed": True}),
        ("tru", {"replayed": True}),
        ("tru", {"replayed": True, "memory_as": "input"}),
        ("gru", {"capacity": 170, "batch": 170, "learning_rate": 1e-3}),
    ],
)
@pytest.mark.one_in(2)
def test_cfns_squared_bonus_averages_one_over_the_count(memory, options):
    counts = np.array([1, 4, 16, 64])
    visited = np.repeat(np.arange(4), counts)
    options = {"flips": 200, "width": 32, "learning_rate": 3e-3, "minibatches": 1} | options
    bonus = build("cfn", memory, rollout=2, **options)
    _, state, stored = fitted(bonus, histories(*([0, symbol] for symbol in visited)), 1200)
    squares = bonus.rewards(state, stored)[0][1, counts.cumsum() - 1] ** 2
    np.testing.assert_allclose(squares * counts, 1, rtol=0.35)


def test_cfn_starts_near_one_and_flips_anew_on_every_visit():
    bonus = build("cfn", "tru", replayed=True)
    random = np.random.RandomState(0).normal(size=(4, 50, 6)).astype(np.float32)
    _, state, stored = fitted(bonus, sequence_of(np.tile(random, (1, 2, 1))), 0)
    assert jnp.mean(bonus.rewards(state, stored)[0] ** 2) == pytest.approx(1, abs=0.1)
    heads = stored.extras.heads
    assert (heads[:, :50] == heads[:, 50:]).mean() == pytest.approx(0.5, abs=0.03)


def test_no_icm_pair_spans_two_episodes():
    bonus = build("icm", width=8, minibatches=1)
    obs = np.random.RandomState(0).normal(size=(6, 1, 3)).astype(np.float32)
    start, action = np.arange(6)[:, None] % 3 == 0, np.array([[0], [1], [0], [1], [1], [0]])
    joined = sequence_of(obs, start, action)
    apart = sequence_of(
        *(x.reshape(2, 3, *x.shape[2:]).swapaxes(0, 1) for x in (obs, start, action))
    )
    together, separate = (fitted(bonus, s, 2, sample=joined)[1] for s in (joined, apart))
    assert_close(together.model.params, separate.model.params)


def test_icms_inverse_model_cannot_read_the_action_that_it_guesses():
    bonus = build("icm", width=8)
    obs, starts = np.ones((3, 2, 4), np.float32), jnp.zeros((3, 2), bool)
    actions = np.eye(2, dtype=np.float32)[np.array([[0, 0], [1, 1], [0, 1]])]
    run = jax.jit(bonus.network.init_with_output)
    _, errors, guesses = run(seed_key(0), jnp.zeros((2, 8)), obs, actions, starts)[0]
    assert_close(guesses[2, 0], guesses[2, 1], 1e-6)
    assert errors[2, 0] != errors[2, 1]


@pytest.mark.parametrize(
    ("over", "visits"),
    [("observations", [3, 3, 3]), ("trajectories", [2, 2, 1]), ("states", [1, 2, 2])],
)
def test_counts_by_hand(over, visits):
    bonus = build("counts", over=over)
    steps = histories([0, 1, 3], [0, 1, 3], [0, 2, 3]).steps
    hidden = jnp.array([[0, 0, 0], [1, 1, 1], [7, 8, 8]]) if bonus.reads_hidden_state else None
    _, state, stored = fitted(bonus, Sequence(steps, hidden=hidden), 1)
    assert_close(bonus.rewards(state, stored)[0][-1], np.array(visits) ** -0.5)


def test_a_first_visit_is_paid_once_an_episode_across_rollouts():
    bonus = build("first-visit")
    hidden = jnp.array([0, 1, 1, 0, 2, 1, 1, 2])[:, None]
    steps = sequence_of(
        np.zeros((8, 1, 1)), np.array([1, 0, 0, 0, 0, 1, 0, 0], bool)[:, None]
    ).steps
    state, scores = bonus.init(seed_key(0), Sequence(steps)), []
    for part in (slice(3), slice(3, None)):
        rollout = Sequence(at_time(steps, part), hidden=hidden[part])
        state, stored = observed(bonus, state, rollout, seed_key(0))
        scores += bonus.rewards(state, stored)[0][:, 0].tolist()
    assert scores == [1, 1, 0, 0, 1, 1, 0, 1]


def test_the_placebo_is_uniform_whatever_is_seen_and_the_same_when_replayed():
    bonus, same_sight = build("placebo"), sequence_of(np.zeros((100, 100, 1)))
    stored = observed(bonus, (), same_sight, seed_key(0))[1]
    scores = bonus.rewards((), stored)[0]
    assert_close(np.quantile(scores, [0, 0.25, 0.5, 1]), np.array([0, 0.25, 0.5, 1]), 0.02)
    assert same(bonus.rewards((), stored.columns(jnp.array([7])))[0], scores[:, 7:8])
