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
from tests.bonuses.building import build, fit, histories, rollout_scores
from tests.builders import assert_close, computed, sequence_of

episodic = jax.jit(ellipses.episodic)


def test_over_one_hot_features_an_ellipse_counts_visits():
    features = np.eye(3, dtype=np.float32)[[0, 0, 1, 0, 0, 1]][:, None]
    starts = np.array([1, 0, 0, 0, 1, 0], bool)[:, None]
    scores = episodic(np.zeros((1, 3, 3)), features, starts, 0.1)[1]
    assert_close(scores[:, 0], np.array([10, 1 / 1.1, 10, 1 / 2.1, 10, 10]))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(0.05, 5))
def test_an_ellipse_equals_solving_each_steps_system(seed, ridge):
    random = np.random.default_rng(seed)
    features, starts = random.normal(size=(20, 2, 4)), random.random((20, 2)) < 0.15
    unvisited = jax.jit(ellipses.unvisited, static_argnums=(0, 1))(2, 4, ridge)
    scores = np.asarray(episodic(unvisited, features, starts, ridge)[1])
    for time, column in np.ndindex(20, 2):
        began = max([0, *np.flatnonzero(starts[: time + 1, column])])
        before, phi = features[began:time, column], features[time, column]
        expected = phi @ np.linalg.solve(ridge * np.eye(4) + before.T @ before, phi)
        assert scores[time, column] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("unit_features", "expected"),
    [
        # C is diag(0.1, 0.1), then diag(1.1, 0.1), then [[2.1, 1], [1, 1.1]].
        (False, [10, 1 / 1.1 + 10, 4 * 2.1 / (2.1 * 1.1 - 1)]),
        # φ is (1, 0), (1, 1) / √2 and (0, 1), so the last C is [[1.6, 0.5], [0.5, 0.6]].
        (True, [10, (1 / 1.1 + 10) / 2, 1.6 / (1.6 * 0.6 - 0.25)]),
    ],
)
def test_e3b_scores_its_features_by_the_ellipse_across_rollouts(
    monkeypatch, unit_features, expected
):
    features = np.float32([[1, 0], [1, 1], [0, 2], [0, 0]])
    monkeypatch.setattr(E3B, "_apply", lambda _, __, ___, x: (x.steps.obs @ features, None))
    bonus = build("e3b", features=2, unit_features=unit_features)
    assert_close(rollout_scores(bonus, histories([0, 1, 2]), 1)[:, 0], np.array(expected))


def test_e3bs_features_keep_what_actions_change_and_drop_noise():
    random = np.random.default_rng(0)
    actions = random.integers(2, size=(64, 16))
    obs = np.stack([actions.cumsum(0) % 2, random.integers(2, size=(64, 16))], -1)
    bonus = build(
        "e3b", features=4, width=16, learning_rate=1e-2, minibatches=1, unit_features=True
    )

    def run(sequence, corners):
        _, state, stored = fit(bonus, sequence, 300)
        corners = corners.replace(bonus_carry=jnp.zeros((1, 2)))
        phi = bonus._apply(state, state.model.params, corners)[0][:, 0]
        return bonus.train(state, stored, None)[1], phi

    corners = sequence_of(np.float32([[[0, 0]], [[1, 0]], [[0, 1]]]))
    loss, phi = computed(run, sequence_of(obs.astype("f"), action=actions), corners)
    assert loss < 0.02  # against log 2 for a guess
    assert np.linalg.norm(phi[1] - phi[0]) > 3 * np.linalg.norm(phi[2] - phi[0])


def test_noveld_pays_the_rise_in_novelty_on_first_visits(monkeypatch):
    squares = np.float32([2, 6, 2, 4]) ** 2 / 16  # the memory has 16 entries
    monkeypatch.setattr(
        RND, "_errors", lambda _, __, ___, x: (x.steps.obs @ squares, x.bonus_carry[1])
    )
    bonus = build("noveld", "fc", scale=7, keep_size=True)
    # 6 − 1; 2 − 3 is below 0; 6 − 1 again, but no first visit; 4 − 3.
    assert_close(rollout_scores(bonus, histories([0, 1, 2, 1, 3]))[1:, 0], np.array([5, 0, 0, 1]))


def test_novelds_novelty_is_of_the_observation_alone():
    bonus, obs = build("noveld", "fc", keep_size=True), histories([0, 1, 2], [0, 1, 2]).steps.obs
    scores = rollout_scores(bonus, sequence_of(obs, action=np.tile([0, 1], (3, 1))))
    assert scores[1:].max() > 0
    assert_close(scores[:, 0], scores[:, 1])
