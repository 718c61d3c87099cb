"""DEIR and the episodic memory that it shares with NGU, against hand calculations."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rrm.bonuses import deir
from rrm.core.episodic_memory import EpisodicMemory, squared_distances
from tests.bonuses.building import build, fit, histories, rollout_scores
from tests.builders import assert_close, computed, sequence_of

novelty = jax.jit(deir.novelty)


def test_the_score_is_the_least_ratio_over_the_episode():
    views = np.float32([[0, 0], [3, 4], [0, 4], [3, 4], [9, 9], [9, 7]])[:, None]
    before = np.float32([[0, 0], [0, 5], [0, 1], [7, 7], [0, 0], [0, 8]])[:, None]
    starts = np.array([1, 0, 0, 0, 1, 0], bool)[:, None]
    scores = novelty(EpisodicMemory.empty(1, 8, 4), views, before, starts)[1]
    assert_close(scores[:, 0], np.array([0, 25 / 5, min(16 / 1, 9 / 4), 0, 0, 4 / 8]))


@given(st.integers(0, 1000))
def test_rollouts_and_the_window_change_nothing_but_how_far_back_it_looks(seed):
    random, window = np.random.default_rng(seed), 6
    views, before = np.float32(random.normal(size=(2, 20, 2, 3)))
    starts = (random.random((20, 2)) < 0.1) | (np.arange(20) == 0)[:, None]
    memory, scores = EpisodicMemory.empty(2, window, 6), []
    for rollout in np.split(np.arange(20), 5):
        memory, part = novelty(memory, views[rollout], before[rollout], starts[rollout])
        scores += list(np.asarray(part))
    for time, column in np.argwhere(~starts):
        first = max(np.flatnonzero(starts[:time, column])[-1], time - window)
        e, h = (x[first:time, column] - x[time, column] for x in (views, before))
        expected = np.min(np.sum(e**2, 1) / (np.linalg.norm(h, axis=1) + 1e-6))
        assert scores[time][column] == pytest.approx(expected, rel=2e-3)


def test_long_vectors_are_at_no_distance_from_their_copies():
    vectors = np.float32(np.random.default_rng(0).normal(100, 30, (8, 1, 32))).repeat(2, 1)
    assert not computed(lambda x: squared_distances(x, 1), vectors).any()


def test_a_view_is_paired_with_the_state_from_before_it():
    bonus, starts = build("deir", width=8, features=4), np.array([0, 0, 1, 0], bool)[:, None]
    sequence, carry = histories([0, 1, 2, 3]), np.ones((1, 4), np.float32)

    def embedded():
        params = bonus.init(jax.random.key(0), sequence).model.params
        return bonus.network.apply(params, carry, sequence.steps.obs, starts, method="embed")

    _, before, after = computed(embedded)
    assert_close(before, np.stack([carry, after[0], 0 * carry, after[2]]))


def test_only_a_view_that_is_new_to_the_episode_earns():
    scores = rollout_scores(build("deir", width=16), histories([0, 1, 0, 2, 1, 3]), 2)[:, 0]
    assert (scores > 0).tolist() == [False, True, False, True, False, True]


def test_a_false_view_is_novel_and_differs_from_the_true_one():
    codes, novel = np.array([7, 8, 7, 9]), np.array([True, False, False, True])
    draws = np.float32([[0.1, 0.9], [0.49, 0.9], [0.2, 0.4], [0.5, 0.0]])
    picks, differs = computed(deir.false_views, codes, novel, draws)
    assert differs.tolist() == [True, True, False, True]
    assert picks[differs].tolist() == [3, 0, 0]


def test_the_discriminator_learns_where_actions_lead_and_nothing_of_noise():
    random = np.random.default_rng(0)
    actions = random.integers(2, size=(32, 32))
    bonus = build("deir", width=32, features=8, minibatches=1, learning_rate=1e-2, window=4)

    def last_loss(sequence):
        _, state, stored = fit(bonus, sequence, 60)
        return bonus.train(state, stored, jax.random.key(1))[1]

    ring, noise = np.cumsum(2 * actions - 1, 0) % 4, random.integers(4, size=actions.shape)
    sequences = [sequence_of(np.eye(4, dtype=np.float32)[x], None, actions) for x in (ring, noise)]
    losses = list(map(jax.jit(last_loss), sequences))
    assert losses[0] < 0.05 < 0.3 < losses[1]
