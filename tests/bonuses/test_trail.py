import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rrm.bonuses.base import BonusContext
from rrm.bonuses.factory import build_bonus
from rrm.core import ellipses
from rrm.core.actions import Actions
from tests.bonuses.building import build, histories, rollout_scores
from tests.builders import assert_close, computed, sequence_of

SAMPLE = histories([0, 1, 2, 3])
lifetime = jax.jit(ellipses.lifetime)


def scores(bonus, sequence, rollout=None):
    return rollout_scores(bonus, sequence, rollout, SAMPLE)[:, 0]


def trail(**options):
    return build_bonus({"name": "trail"} | options, None, BonusContext(Actions(2), 4))


def test_ten_thousand_steps_of_one_observation_earn_ever_less_and_never_nothing():
    found = scores(trail(), histories([2] * 10_000))
    # Both factors see one φ of unit norm again and again, so φᵀC⁻¹φ is 1 / (0.1 + visits).
    # The run's ellipse has all 10,000 of them.
    expected = np.log1p(1 / (0.1 + np.arange(300))) ** 1.5 / 10_000.1**0.5
    np.testing.assert_allclose(found[:300], expected, rtol=0.01)
    assert 0 < found[300:].min() <= found[300:].max() < expected[-1]


def episodic(**options):
    return trail(lifetime_power=0, **options)


def test_without_the_pause_standing_still_pays():
    still = histories([2] * 60)
    assert scores(episodic(pause=False), still)[-1] > 3 * scores(episodic(), still)[-1]


@given(st.integers(0, 1000))
def test_the_lifetime_ellipse_equals_solving_with_every_feature_so_far(seed):
    batches, root = np.random.default_rng(seed).normal(size=(3, 5, 2, 4)), np.eye(4) / 0.1**0.5
    for batch in batches:
        root, found = lifetime(root, batch)
    seen = batches.reshape(-1, 4)
    inverse = np.linalg.inv(0.1 * np.eye(4) + seen.T @ seen)
    np.testing.assert_allclose(found, np.einsum("tbi,ij,tbj->tb", batch, inverse, batch), rtol=1e-3)


def test_one_feature_counts_as_its_visits_through_a_million_steps():
    phi = np.tile(np.float32([0.6, 0.8]), (100, 1))
    run = jax.jit(lambda root: jax.lax.scan(lambda w, _: lifetime(w, phi), root, length=10_000)[1])
    visits = 100 * np.arange(1, 10_001)
    np.testing.assert_allclose(run(np.eye(2) / 0.1**0.5)[:, 0], 1 / (0.1 + visits), rtol=0.01)


def test_familiar_views_pay_while_the_path_is_new():
    corridor = histories([0, 1] * 30)
    path_alone, view_alone = (scores(episodic(**{x: 0}), corridor) for x in ("view_power", "power"))
    assert view_alone[-1] ** 2 == pytest.approx(np.log1p(1 / 29.1), rel=0.02)
    assert path_alone[-1] > 2 * view_alone[-1] ** 2
    assert_close(scores(episodic(), corridor), path_alone * view_alone)


def test_episodic_scores_depend_on_the_episode_alone_and_not_on_where_rollouts_end():
    episode = [0, 1, 1, 2, 3, 0]
    twice = sequence_of(histories(episode * 2).steps.obs, np.arange(12)[:, None] % 6 == 0)
    once = scores(episodic(), histories(episode))
    assert_close(scores(episodic(), twice, 4), np.tile(once, 2))
    first, second = scores(trail(), twice, 6).reshape(2, -1)
    assert np.all(second < 0.8 * first)


def test_features_have_a_gaussian_kernel():
    bonus = build("ellipse", "tru", waves=20_000, frequency=2)
    states = np.zeros((2, 16), "f")
    states[1, 0] = 0.5
    phi = computed(bonus.features, np.random.default_rng(0).normal(size=(16, 20_000)), states)
    assert_close(phi @ phi.T, np.array([[1, np.exp(-0.5)], [np.exp(-0.5), 1]]), 0.01)


def test_every_product_of_an_ellipse_asks_a_gpu_for_full_precision():
    def both(phi):
        inverse, starts = ellipses.unvisited(2, 4, 0.1), np.zeros((3, 2), bool)
        return ellipses.episodic(inverse, phi, starts, 0.1), ellipses.lifetime(np.eye(4), phi)

    program = jax.jit(both).trace(np.ones((3, 2, 4), "f")).lower(lowering_platforms=("cuda",))
    products = [line for line in program.as_text().splitlines() if "dot_general" in line]
    assert len(products) == 4
    assert all("[HIGHEST, HIGHEST]" in line for line in products)
