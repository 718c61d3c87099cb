import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from rrm.networks.affine import Dense
from rrm.networks.distributions import Categorical, Gaussian, Pair, TanhGaussian
from rrm.networks.layers import GRU, Encoder, convolution
from rrm.networks.readers import READERS
from tests.builders import assert_close, computed

KEY = jax.random.key(0)


def test_distributions_agree_with_scipy():
    normal, choice = stats.norm([1, -2], [0.5, 2]), stats.rv_discrete(values=([0, 1], [0.2, 0.8]))
    pair = Pair(
        Gaussian(jnp.array([1.0, -2]), jnp.log(jnp.array([0.5, 2]))),
        Categorical(jnp.log(jnp.array([1.0, 4]))),
    )
    action = np.array([0.3, 0.7])
    assert_close(pair.log_prob((action, 1)), normal.logpdf(action).sum() + choice.logpmf(1))
    assert_close(pair.entropy(), normal.entropy().sum() + choice.entropy())


def test_the_tanh_gaussian_has_the_density_of_its_samples():
    squashed = TanhGaussian(Gaussian(jnp.full((50, 1), 0.3), jnp.zeros(1)))
    action, log_prob = computed(squashed.sample_with_log_prob, KEY)
    action = np.asarray(action[:, 0], float)
    expected = stats.norm(0.3).logpdf(np.arctanh(action)) - np.log(1 - action**2)
    assert_close(log_prob, expected, 1e-3)


@pytest.mark.parametrize(("side", "convolved"), [(10, False), (64, True)])
def test_only_large_images_are_convolved(side, convolved):
    params = jax.eval_shape(Encoder(8).init, KEY, jnp.zeros((2, side, side, 3)))
    assert ("Conv_0" in params["params"]) == convolved


@pytest.mark.parametrize(("side", "stride"), [(8, 4), (4, 2), (3, 1)])
def test_a_convolution_and_its_gradients_agree_with_xlas(side, stride):
    images = np.random.RandomState(0).normal(size=(2, 15, 21, 3)).astype(np.float32)
    layers = convolution(5, side, stride), nn.Conv(5, (side, side), stride, "VALID")

    def outputs_and_gradients(layer, images):
        outputs, backward = jax.vjp(layer.apply, layers[1].init(KEY, images), images)
        return outputs, backward(jnp.sin(outputs))

    assert_close(*computed(lambda x: [outputs_and_gradients(each, x) for each in layers], images))


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("shape", [(4,), (2, 3, 3)])
def test_a_reader_sees_every_slot_and_their_order(name, shape):
    stack = np.random.RandomState(0).normal(size=(3, *shape))
    changed = stack.copy()
    changed[0] += 1
    stacks = np.stack([stack, changed, stack[[1, 0, 2]], stack])
    read = computed(READERS[name](16).init_with_output, KEY, stacks)[0]
    assert not np.allclose(read[0], read[1])
    assert not np.allclose(read[0], read[2])
    assert_close(read[0], read[3])


def test_recall_spreads_the_units_memories_from_one_step_to_its_length():
    network, carry, starts = GRU(recall=100), jnp.ones((1, 3)), jnp.zeros((1, 1), bool)
    arguments = carry, jnp.zeros((1, 2)), starts
    shapes = jax.eval_shape(network.init, KEY, *arguments)
    params = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes)
    last = computed(network.apply, params, *arguments)[0]
    assert_close(last, np.array([[1 / 2, 10 / 11, 100 / 101]]))


@pytest.mark.parametrize("features", [2, 7])
def test_the_dense_layer_has_flax_s_weights_values_and_gradients(features):
    x = np.random.RandomState(0).normal(size=(3, 4, 5)).astype(np.float32)
    start = {"bias_init": nn.initializers.normal()}

    def everything(layer):
        params = layer.init(KEY, x)
        loss = jax.value_and_grad(lambda *both: jnp.sin(layer.apply(*both)).sum(), (0, 1))
        return params, loss(params, x)

    ours, flax = computed(lambda: [everything(x(features, **start)) for x in (Dense, nn.Dense)])
    jax.tree.map(assert_close, ours, flax)
