import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rrm.core.hashing import hash_observation
from rrm.core.statistics import Moments, ReturnScale, Standardiser, masked_mean
from tests.builders import assert_close, computed


@given(st.integers(0, 1000))
def test_moments_of_batches_equal_those_of_the_whole(seed):
    values = np.random.RandomState(seed).normal(3, 2, (30, 2)).astype(np.float32)
    moments = Moments.empty((2,)).add(values[:7]).add(values[7:])
    assert_close((moments.mean, moments.variance), (values.mean(0), values.var(0)))


def test_return_scale_filters_along_time():
    rewards = jnp.array([[1.0, 0], [1, 2], [1, 0]])
    scale = ReturnScale.empty(2).add(rewards, jnp.full((3, 2), 0.5))
    assert_close(scale.sums, np.array([1.75, 1]))
    assert_close(scale.moments.variance, np.var([1, 1.5, 1.75, 0, 2, 1]))


@jax.jit
def normalisers(x):
    scale = ReturnScale.empty(5).add(x[..., 0], x[..., 1]).add(x[..., 2], x[..., 1])
    return Standardiser.fit(x), Moments.empty((3,)).add(x), scale.moments


@given(st.permutations(range(5)))
def test_permuting_environments_changes_no_normaliser(order):
    values = np.random.RandomState(0).rand(7, 5, 3).astype(np.float32)
    assert_close(normalisers(values), normalisers(values[:, order]))


def test_an_entry_that_never_varied_stays_bounded():
    obs = np.stack([np.tile([-1.0, 1], 8), np.zeros(16)], -1).reshape(4, 4, 2)
    assert 1 < Standardiser.fit(obs)(jnp.ones(2))[1] < 20


def test_masked_mean_ignores_what_is_masked_even_nan():
    assert masked_mean(jnp.array([1.0, jnp.nan, 3]), jnp.array([True, False, True])) == 2
    assert masked_mean(jnp.ones(2), jnp.zeros(2, bool)) == 0


def test_fingerprints_tell_all_small_stacks_apart():
    stacks = np.eye(4)[np.indices((4,) * 6).reshape(6, -1).T]
    assert len(np.unique(computed(lambda x: hash_observation(x, 1), stacks))) == 4**6
