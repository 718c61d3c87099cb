import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rrm.core.types import Sequence
from rrm.training.experiment import seed_key
from tests.bonuses.building import build, fit, histories, observed, rollout_scores, scores_of
from tests.builders import assert_close, computed, same, sequence_of


def memory_inputs(obs, keep_size):
    """What the memory reads, and where episodes start."""
    bonus, sequence = build("rnd", "tru", keep_size=keep_size), sequence_of(obs)
    x = computed(lambda s: bonus.inputs(bonus.freeze(seed_key(0), s), s.steps), sequence)
    return x, np.asarray(sequence.steps.start)


@pytest.mark.parametrize("keep_size", [False, True])
def test_inputs_have_unit_norm_shared_by_observation_and_action(keep_size):
    images = np.random.RandomState(0).randint(200, 256, (4, 6, 5, 5, 3), np.uint8)
    x, starts = memory_inputs(images, keep_size)
    assert_close(np.linalg.norm(x, axis=-1), np.ones((4, 6)))
    seen, acted = (np.sum(part**2, -1) for part in (x[..., :75], x[..., 75:77]))
    assert not acted[starts].any()
    # With keep_size the shares are equal on average, and otherwise on every step.
    ratios = seen[~starts] / acted[~starts]
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    assert np.allclose(ratios, 1, atol=1e-4) != keep_size
    assert abs(x[0, 0] @ x[0, 1]) < 0.5  # without centring, bright images would all align


def test_an_input_that_keeps_its_size_by_hand():
    # The entries have mean 0 and variance 1, to which standardising adds a floor of 1%.
    x, _ = memory_inputs(np.float32([[[1, -1]], [[-1, 1]]]), keep_size=True)
    entry = (2 * 1.01) ** -0.5
    expected = np.array([[entry, -entry, 0, 0, 0.5], [-entry, entry, 1, 0, 0.5]])
    assert_close(x[:, 0], expected / np.linalg.norm(expected, axis=1, keepdims=True))


@pytest.mark.parametrize("keep_size", [False, True])
def test_only_a_constant_entry_tells_two_points_on_one_ray_apart(keep_size):
    x = memory_inputs(np.float32([[[1, 2], [2, 4], [-1, -2], [-2, -4]]]), keep_size)[0][0]
    assert_close(np.linalg.norm(x, axis=-1), np.ones(4))
    assert (x[0] @ x[1] < 0.99) == keep_size


@pytest.mark.parametrize("name", ["rnd", "cfn"])
def test_each_pass_takes_its_own_gradient_steps(name):
    bonus = build(name, "fc", replayed=True, passes=3, minibatches=2, keep_size=True)
    sequence = histories([0, 1, 2, 3], [3, 2, 1, 0])
    assert computed(lambda: fit(bonus, sequence, 5)[1].predictor.adam.count) == 5 * 3 * 2


@pytest.mark.parametrize(("memory", "recurrent"), [("tru", True), ("gru", True), ("fc", False)])
def test_only_a_recurrent_bonus_notices_a_new_history_with_a_familiar_end(memory, recurrent):
    bonus = build("rnd", memory, width=32, learning_rate=3e-3, minibatches=1, keep_size=True)

    def run(familiar, tried):
        first, state, _ = fit(bonus, familiar, 600)
        both = jax.tree.map(lambda *x: jnp.stack(x), first, state)
        scores = jax.lax.map(lambda either: scores_of(bonus, either, tried)[-1], both)
        return scores, first.frozen, state.frozen

    familiar, tried = histories([0, 1, 2, 3], [3, 2, 1, 0]), histories([0, 1, 2, 3], [3, 2, 1, 3])
    (untrained, (old, new)), *frozen = computed(run, familiar, tried)
    # Depending on the seed, a new history keeps 1% to 20% of its first error.
    assert old < 1e-6 * untrained[0]
    assert new > 1e-3 * untrained[1] if recurrent else np.isclose(new, old, atol=1e-6)
    assert same(*frozen)


def test_the_predictor_does_not_start_as_the_frozen_gru():
    bonus = build("rnd", "gru", width=16, keep_size=True)
    state = computed(bonus.init, seed_key(0), histories([0, 1, 2, 3]))
    learned = state.predictor.params["params"]["GRU_0"]["recurrent"]
    assert np.abs(learned - state.frozen.memory["recurrent"]).mean() > 0.1


@pytest.mark.parametrize(
    ("memory", "options"),
    [
        ("fc", {"replayed": True, "prioritised": False}),
        ("tru", {"replayed": True, "prioritised": False}),
        ("tru", {"replayed": True, "prioritised": False, "memory_as": "input"}),
        ("gru", {"capacity": 170, "batch": 170, "learning_rate": 1e-3}),
    ],
)
def test_cfns_squared_bonus_averages_one_over_the_count(memory, options):
    counts = np.array([1, 4, 16, 64])
    visited = np.repeat(np.arange(4), counts)
    options = {"flips": 200, "width": 32, "learning_rate": 3e-3, "minibatches": 1} | options
    bonus = build("cfn", memory, rollout=2, keep_size=True, **options)
    sequence = histories(*([0, symbol] for symbol in visited))
    scores = computed(
        lambda s: bonus.rewards(*fit(bonus, s, 1200)[1:])[0], sequence, effort="light"
    )
    np.testing.assert_allclose(scores[1, counts.cumsum() - 1] ** 2 * counts, 1, rtol=0.35)


def test_cfn_starts_near_one_and_flips_anew_on_every_visit():
    bonus, key = build("cfn", "tru", replayed=True, keep_size=True), seed_key(0)

    def run(sequence):
        state, stored = observed(bonus, bonus.init(key, sequence), sequence, key)
        return bonus.rewards(state, stored)[0], stored.extras.heads

    random = np.random.RandomState(0).normal(size=(4, 50, 6)).astype(np.float32)
    scores, heads = computed(run, sequence_of(np.tile(random, (1, 2, 1))))
    assert np.mean(scores**2) == pytest.approx(1, abs=0.1)
    assert (heads[:, :50] == heads[:, 50:]).mean() == pytest.approx(0.5, abs=0.03)


def test_no_icm_pair_spans_two_episodes():
    bonus = build("icm", width=8, minibatches=1, predictable=True)
    obs = np.random.RandomState(0).normal(size=(6, 1, 3)).astype(np.float32)
    start, action = np.arange(6)[:, None] % 3 == 0, np.array([[0], [1], [0], [1], [1], [0]])
    joined = sequence_of(obs, start, action)
    apart = sequence_of(
        *(x.reshape(2, 3, *x.shape[2:]).swapaxes(0, 1) for x in (obs, start, action))
    )

    def run(*sequences):
        first = bonus.init(seed_key(0), joined)
        trained = (bonus.train(*observed(bonus, first, x, None), None) for x in sequences)
        # After one step, Adam's first moment is the gradient times a constant.
        return [(state.model.params, state.model.adam.mu, loss) for state, loss in trained]

    assert_close(*computed(run, joined, apart), 1e-5)


@pytest.mark.parametrize("predictable", [False, True])
def test_only_predictable_features_are_pulled_toward_the_forward_models_guess(predictable):
    """With no weights but φ's bias b, the guess is 0, and the error is the mean of tanh²(b)."""
    network = build("icm", width=4, features=2, predictable=predictable).network
    given = np.zeros((1, 4)), np.ones((1, 1, 3)), np.float32([[[1, 0]]]), np.zeros((1, 1), bool)
    shapes = jax.eval_shape(network.init, seed_key(0), *given)
    params = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes)
    params["params"]["Dense_0"]["bias"] += np.arctanh([0.5, -0.8])
    error, grads = computed(
        jax.value_and_grad(lambda params, *x: network.apply(params, *x)[1].sum()), params, *given
    )
    assert error == pytest.approx((0.25 + 0.64) / 2)
    # The error's slope is φ (1 − φ²) along b, and −φ along the guess's own bias.
    assert_close(grads["params"]["Dense_0"]["bias"], predictable * np.array([0.375, -0.288]))
    assert_close(grads["params"]["MLP_0"]["Dense_1"]["bias"], np.array([-0.5, 0.8]))


def test_icms_inverse_model_cannot_read_the_action_that_it_guesses():
    run = build("icm", width=8, predictable=True).network.init_with_output
    obs, starts = np.ones((3, 2, 4), np.float32), np.zeros((3, 2), bool)
    actions = np.eye(2, dtype=np.float32)[np.array([[0, 0], [1, 1], [0, 1]])]
    _, errors, guesses = computed(run, seed_key(0), np.zeros((2, 8)), obs, actions, starts)[0]
    assert_close(guesses[2, 0], guesses[2, 1], 1e-6)
    assert errors[2, 0] != errors[2, 1]


@pytest.mark.parametrize(
    ("over", "visits"),
    [("observations", [3, 3, 3]), ("trajectories", [2, 2, 1]), ("states", [1, 2, 2])],
)
def test_counts_by_hand(over, visits):
    bonus = build("counts", over=over)
    steps = histories([0, 1, 3], [0, 1, 3], [0, 2, 3]).steps
    hidden = np.array([[0, 0, 0], [1, 1, 1], [7, 8, 8]]) if bonus.reads_hidden_state else None
    scores = rollout_scores(bonus, Sequence(steps, hidden=hidden))
    assert_close(scores[-1], np.array(visits) ** -0.5)


def test_a_first_visit_is_paid_once_an_episode_across_rollouts():
    hidden = np.array([0, 1, 1, 0, 2, 1, 1, 2])[:, None]
    sequence = sequence_of(np.zeros((8, 1, 1)), np.array([1, 0, 0, 0, 0, 1, 0, 0], bool)[:, None])
    scores = rollout_scores(build("first-visit"), sequence.replace(hidden=hidden), 2)
    assert scores[:, 0].tolist() == [1, 1, 0, 0, 1, 1, 0, 1]


def test_the_placebo_is_uniform_whatever_is_seen_and_the_same_when_replayed():
    bonus = build("placebo")

    def run(sequence):
        stored = observed(bonus, (), sequence, seed_key(0))[1]
        return bonus.rewards((), stored)[0], bonus.rewards((), stored.columns(jnp.array([7])))[0]

    scores, replayed = computed(run, sequence_of(np.zeros((100, 100, 1))))
    assert_close(np.quantile(scores, [0, 0.25, 0.5, 1]), np.array([0, 0.25, 0.5, 1]), 0.02)
    assert same(replayed, scores[:, 7:8])
