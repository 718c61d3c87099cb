"""E3B and NovelD, against hand calculations."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rrm.bonuses.e3b import E3B
from rrm.bonuses.rnd import RND
from rrm.core import ellipses
from rrm.core.types import at_time
from rrm.training.experiment import seed_key
from tests.bonuses.building import build, fitted, histories, observed
from tests.builders import assert_close, sequence_of

episodic = jax.jit(ellipses.episodic)


def test_over_one_hot_features_an_ellipse_counts_visits():
    features = np.eye(3, dtype=np.float32)[[0, 0, 1, 0, 0, 1]][:, None]
    starts = np.array([1, 0, 0, 0, 1, 0], bool)[:, None]
    scores = episodic(jnp.zeros((1, 3, 3)), features, starts, 0.1)[1]
    assert_close(scores[:, 0], np.array([10, 1 / 1.1, 10, 1 / 2.1, 10, 10]))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(0.05, 5))
def test_an_ellipse_equals_solving_each_steps_system(seed, ridge):
    random = np.random.default_rng(seed)
    features, starts = random.normal(size=(20, 2, 4)), random.random((20, 2)) < 0.15
    scores = episodic(ellipses.unvisited(2, 4, ridge), features, starts, ridge)[1]
    for time, column in np.ndindex(20, 2):
        began = max([0, *np.flatnonzero(starts[: time + 1, column])])
        before, phi = features[began:time, column], features[time, column]
        expected = phi @ np.linalg.solve(ridge * np.eye(4) + before.T @ before, phi)
        assert scores[time, column] == pytest.approx(expected, rel=2e-3)


def test_e3b_scores_its_features_by_the_ellipse_across_rollouts(monkeypatch):
    features = jnp.array([[1.0, 0], [1, 1], [0, 2], [0, 0]])
    monkeypatch.setattr(E3B, "_apply", lambda _, __, ___, x: (x.steps.obs @ features, None))
    bonus, sequence = build("e3b", features=2), histories([0, 1, 2])
    state, scores = bonus.init(seed_key(0), sequence), []
    for time in range(3):
        one = sequence.replace(steps=at_time(sequence.steps, slice(time, time + 1)))
        state, one = observed(bonus, state, one, None)
        scores.append(bonus.rewards(state, one)[0].item())
    # C is diag(0.1, 0.1), then diag(1.1, 0.1), then [[2.1, 1], [1, 1.1]].
    assert scores == pytest.approx([10, 1 / 1.1 + 10, 4 * 2.1 / (2.1 * 1.1 - 1)], rel=1e-4)


def test_e3bs_features_keep_what_actions_change_and_drop_noise():
    random = np.random.default_rng(0)
    actions = random.integers(2, size=(64, 16))
    obs = np.stack([actions.cumsum(0) % 2, random.integers(2, size=(64, 16))], -1)
    bonus = build("e3b", features=4, width=16, learning_rate=1e-2, minibatches=1)
    _, state, stored = fitted(bonus, sequence_of(obs.astype("f"), action=actions), 300)
    assert bonus.train(state, stored, None)[1] < 0.02  # against log 2 for a guess
    corners = histories([0, 0, 0]).replace(bonus_carry=jnp.zeros((1, 2)))
    steps = corners.steps.replace(obs=jnp.array([[[0.0, 0]], [[1, 0]], [[0, 1]]]))
    phi = bonus._apply(state, state.model.params, corners.replace(steps=steps))[0][:, 0]
    assert np.linalg.norm(phi[1] - phi[0]) > 3 * np.linalg.norm(phi[2] - phi[0])


def test_noveld_pays_the_rise_in_novelty_on_first_visits(monkeypatch):
    squares = jnp.array([2.0, 6, 2, 4]) ** 2 / 16  # the memory has 16 entries
    monkeypatch.setattr(
        RND, "_errors", lambda _, __, ___, x: (x.steps.obs @ squares, x.bonus_carry[1])
    )
    bonus, sequence = build("noveld", "fc", scale=7), histories([0, 1, 2, 1, 3])
    state, stored = observed(bonus, bonus.init(seed_key(0), sequence), sequence, seed_key(0))
    # 6 − 1; 2 − 3 is below 0; 6 − 1 again, but no first visit; 4 − 3.
    assert_close(bonus.rewards(state, stored)[0][1:, 0], np.array([5, 0, 0, 1]))


def test_novelds_novelty_is_of_the_observation_alone():
    bonus, obs = build("noveld", "fc"), histories([0, 1, 2], [0, 1, 2]).steps.obs
    sequence = sequence_of(obs, action=np.tile([0, 1], (3, 1)))
    state, stored = observed(bonus, bonus.init(seed_key(0), sequence), sequence, seed_key(0))
    scores = bonus.rewards(state, stored)[0]
    assert scores[1:].max() > 0
    assert_close(scores[:, 0], scores[:, 1])
